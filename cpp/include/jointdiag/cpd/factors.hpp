#pragma once

#include <cmath>

#include "jointdiag/cpd/dense_tensor.hpp"
#include "jointdiag/linalg/product.hpp"

namespace jointdiag {

/// One matrix per mode, with a column per component.
template <class Scalar>
using FactorList = std::vector<Matrix<Scalar>>;

namespace cp {

/// The factors of a model with its weights absorbed, as the solvers keep them: transposed, side by
/// side, and padded with rows of zeros to whole vectors. Every kernel then runs across components,
/// whatever the lengths of the modes. Steps and gradients are matrices of the same layout.
template <class Scalar>
class Factors {
 public:
  Matrix<Scalar> entries;

  Factors() = default;

  Factors(const Shape& shape, Index rank) : rank_(rank), offsets_(shape.size() + 1, 0) {
    std::partial_sum(shape.begin(), shape.end(), offsets_.begin() + 1);
    entries.setZero(Pack<Scalar>::padded(rank), offsets_.back());
  }

  explicit Factors(const FactorList<Scalar>& list) : Factors(shape_of(list), list[0].cols()) {
    for (Index mode = 0; mode < order(); ++mode) {
      for (Index i = 0; i < length(mode); ++i) {
        for (Index r = 0; r < rank_; ++r) entries(r, offsets_[mode] + i) = list[mode](i, r);
      }
    }
  }

  FactorList<Scalar> to_list() const {
    FactorList<Scalar> list;
    for (Index mode = 0; mode < order(); ++mode) {
      list.emplace_back(entries.block(0, offsets_[mode], rank_, length(mode)).transpose());
    }
    return list;
  }

  Index rank() const { return rank_; }
  Index height() const { return entries.rows(); }
  Index order() const { return static_cast<Index>(offsets_.size()) - 1; }
  Index length(Index mode) const { return offsets_[mode + 1] - offsets_[mode]; }
  Index offset(Index mode) const { return offsets_[mode]; }

  /// The columns of one mode in a matrix of this layout, padding included.
  template <class Dense>
  auto part(Dense& matrix, Index mode) const {
    return column_major(matrix.data() + offsets_[mode] * height(), height(), length(mode));
  }

  /// The squared norm of each component (row) in each mode (column) of a matrix of this layout.
  Matrix<Real<Scalar>> squared_norms(const Matrix<Scalar>& matrix) const {
    using P = Pack<Real<Scalar>>;
    Matrix<Real<Scalar>> norms(height(), order());
    Vector<Real<Scalar>> parts(height() * n_parts<Scalar>);
    for (Index mode = 0; mode < order(); ++mode) {
      const auto* data = reinterpret_cast<const Real<Scalar>*>(part(matrix, mode).data);
      for (Index p = 0; p < parts.size(); p += P::width) {
        P sum = P::zero();
        for (Index i = 0; i < length(mode); ++i) {
          const P value = P::load(data + i * parts.size() + p);
          sum = multiply_add(value, value, sum);
        }
        sum.store(&parts(p));
      }
      for (Index r = 0; r < height(); ++r) {
        norms(r, mode) = is_complex<Scalar> ? parts(2 * r) + parts(2 * r + 1) : parts(r);
      }
    }
    return norms;
  }

  /// Multiplies each component (row) in each mode (column) of a matrix of this layout by its own
  /// gain.
  void scale(Matrix<Scalar>& matrix, const Matrix<Real<Scalar>>& gains) const {
    for (Index mode = 0; mode < order(); ++mode) {
      for (Index i = 0; i < length(mode); ++i) {
        Scalar* EIGEN_RESTRICT row = &matrix(0, offsets_[mode] + i);
        const Real<Scalar>* EIGEN_RESTRICT gain = &gains(0, mode);
        for (Index r = 0, end = height(); r < end; ++r) row[r] *= gain[r];
      }
    }
  }

  /// Gives each component equal norms in all modes but the `fixed` ones. One that has died in a
  /// mode keeps the others, from which it may grow back.
  void balance(const std::vector<bool>& fixed) {
    Matrix<Real<Scalar>> gains = squared_norms(entries);
    const auto n_free = static_cast<double>(std::count(fixed.begin(), fixed.end(), false));
    for (Index r = 0; r < height(); ++r) {
      double weight = 1;
      for (Index mode = 0; mode < order(); ++mode) weight *= fixed[mode] ? 1 : gains(r, mode);
      const bool alive = std::isnormal(static_cast<Real<Scalar>>(weight));
      const double share = alive ? std::pow(weight, 1 / n_free) : 0;
      for (Index mode = 0; mode < order(); ++mode) {
        const double gain = alive && !fixed[mode] ? std::sqrt(share / gains(r, mode)) : 1;
        gains(r, mode) = static_cast<Real<Scalar>>(gain);
      }
    }
    scale(entries, gains);
  }

 private:
  static Shape shape_of(const FactorList<Scalar>& list) {
    Shape shape;
    for (const auto& factor : list) shape.push_back(factor.rows());
    return shape;
  }

  Index rank_ = 0;
  std::vector<Index> offsets_;
};

/// Replaces the columns of `chain` by their entrywise products with each column of `factor`, the
/// latter running fastest: one step of a Khatri-Rao product. `chain` has room for the result.
template <class Scalar>
void extend_khatri_rao(Scalar* chain, Index n_columns, const View<const Scalar>& factor) {
  using P = Pack<Scalar>;
  const Index height = factor.rows;
  const Index length = factor.cols;
  const Scalar* const rows = factor.data;
  for (Index column = n_columns - 1; column >= 0; --column) {
    Scalar* const target = chain + column * length * height;
    for (Index p = 0; p < height; p += P::width) {
      const P head = P::load(chain + column * height + p);
      for (Index at = p; at < length * height; at += height) {
        (head * P::load(rows + at)).store(target + at);
      }
    }
  }
}

/// The Khatri-Rao product of the modes from `first` up to `end`, leaving out the mode `skip`.
/// `part(mode)` gives each factor.
template <class Scalar, class Part>
void khatri_rao(const Factors<Scalar>& layout, Index first, Index end, Index skip, const Part& part,
                Matrix<Scalar>& chain) {
  Index n_columns = 1;
  for (Index mode = first; mode < end; ++mode) n_columns *= mode == skip ? 1 : layout.length(mode);
  chain.resize(layout.height(), n_columns);
  std::fill_n(chain.data(), layout.height(), Scalar(1));
  n_columns = 1;
  for (Index mode = first; mode < end; ++mode) {
    if (mode == skip) continue;
    extend_khatri_rao(chain.data(), n_columns, part(mode).read_only());
    n_columns *= layout.length(mode);
  }
}

}  // namespace cp
}  // namespace jointdiag
