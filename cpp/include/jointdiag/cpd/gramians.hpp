#pragma once

#include "jointdiag/cpd/factors.hpp"
#include "jointdiag/linalg/streamed_product.hpp"

namespace jointdiag::cp {

/// Inverts the leading square of a Hermitian positive semidefinite matrix, whose height is padded,
/// by Gauss-Jordan steps. A column that depends on earlier ones gets zeros: a solve with the result
/// leaves its unknown alone, where LU or Cholesky would fail on a surplus component.
template <class Scalar>
void invert_semidefinite(Matrix<Scalar>& matrix) {
  using P = Pack<Scalar>;
  const Index n = matrix.cols();
  const Index height = matrix.rows();
  Vector<Real<Scalar>> floors(n);
  for (Index k = 0; k < n; ++k) {
    floors(k) = std::max(1024 * epsilon<Scalar> * std::real(matrix(k, k)),
                         std::sqrt(std::numeric_limits<Real<Scalar>>::min()));
  }
  for (Index k = 0; k < n; ++k) {
    if (k % 64 == 63) check_interrupt();
    const Real<Scalar> pivot = std::real(matrix(k, k));
    const Real<Scalar> reciprocal = pivot > floors(k) ? 1 / pivot : 0;
    Scalar* const column = &matrix(0, k);
    for (Index j = 0; j < n; ++j) {
      if (j == k) continue;
      Scalar* const target = &matrix(0, j);
      const Scalar ratio = target[k] * reciprocal;
      const P factor = P::all(-ratio);
      for (Index p = 0; p < height; p += P::width) {
        multiply_add(factor, P::load(column + p), P::load(target + p)).store(target + p);
      }
      target[k] = ratio;
    }
    for (Index i = 0; i < n; ++i) column[i] *= -reciprocal;
    column[k] = reciprocal;
  }
}

/// a *= b, entry by entry, for padded heights.
template <class Scalar>
void multiply_entries(Matrix<Scalar>& a, const Matrix<Scalar>& b) {
  using P = Pack<Scalar>;
  Scalar* const target = a.data();
  const Scalar* const source = b.data();
  for (Index at = 0, end = a.size(); at < end; at += P::width) {
    (P::load(target + at) * P::load(source + at)).store(target + at);
  }
}

/// A^H V for one mode of the factors A and of a step V.
template <class Scalar>
void overlap(const Factors<Scalar>& factors, const Matrix<Scalar>& left,
             const Matrix<Scalar>& right, Index mode, Matrix<Scalar>& result) {
  result.resize(factors.height(), factors.rank());
  const auto rows = factors.part(right, mode).block(0, 0, factors.rank(), factors.length(mode));
  multiply_streamed(factors.part(left, mode).conjugate(), rows.transpose(), result);
}

/// The Gram matrices A^H A of the factors, and their entrywise products. Heights are padded.
template <class Scalar>
class Gramians {
 public:
  void update(const Factors<Scalar>& factors, Index mode) {
    overlap(factors, factors.entries, factors.entries, mode, grams_[mode]);
  }

  void update(const Factors<Scalar>& factors) {
    grams_.resize(factors.order());
    for (Index mode = 0; mode < factors.order(); ++mode) update(factors, mode);
  }

  /// The product over all modes but up to two.
  void product(Matrix<Scalar>& result, Index skip = -1, Index skip_too = -1) const {
    result.setOnes(grams_[0].rows(), grams_[0].cols());
    for (Index mode = 0; mode < static_cast<Index>(grams_.size()); ++mode) {
      if (mode != skip && mode != skip_too) multiply_entries(result, grams_[mode]);
    }
  }

  double squared_norm(Index mode, Index r) const { return std::real(grams_[mode](r, r)); }

  struct Energies {
    double model = 0;       ///< The squared norm of the model.
    double components = 0;  ///< The sum of those of its components.
  };

  Energies energies() {
    product(all_);
    Energies sums;
    for (Index s = 0; s < all_.cols(); ++s) {
      sums.components += std::real(all_(s, s));
      for (Index r = 0; r < all_.cols(); ++r) sums.model += std::real(all_(r, s));
    }
    return sums;
  }

 private:
  std::vector<Matrix<Scalar>> grams_;
  Matrix<Scalar> all_;
};

/// Multiplies one mode of `source`, which has the layout of the factors, by a padded R x R matrix.
template <class Scalar>
void transform_mode(const Factors<Scalar>& layout, Index mode, const Matrix<Scalar>& matrix,
                    const Matrix<Scalar>& source, Matrix<Scalar>& target, bool add = false) {
  const auto rows = layout.part(source, mode).block(0, 0, layout.rank(), layout.length(mode));
  multiply_streamed(matrix, rows, layout.part(target, mode), add);
}

}  // namespace jointdiag::cp
