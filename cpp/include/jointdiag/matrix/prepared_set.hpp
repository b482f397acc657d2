#pragma once

#include <numeric>
#include <vector>

#include "jointdiag/core/interrupt.hpp"
#include "jointdiag/matrix/coordinates.hpp"

namespace jointdiag::matrix {

/// What is kept of each matrix. With complex D, both parts of A D A^H fit the Hermitian model.
enum class Part { symmetric, hermitian, hermitian_and_skew };

/// The solvers' copy of a stack: scaled, weighted and symmetrized, without the matrices that are
/// zero, and shuffled so that any leading run is a fair sample.
template <class Scalar>
class PreparedSet {
  using T = Real<Scalar>;

 public:
  PreparedSet(const MatrixStack<Scalar>& stack, const Vector<double>& weights,
              const Coordinates<Scalar>& coordinates, Part part)
      : n_(coordinates.dimension()), part_(part), storage_(n_ * n_, stack.count * per_matrix()) {
    const Index count = stack.count;
    // Steps of the golden section spread evenly, whatever the period of the data.
    auto stride = static_cast<Index>(0.618 * static_cast<double>(count)) + 1;
    while (std::gcd(stride, count) != 1) ++stride;
    const double heaviest = weights.size() == 0 ? 1 : weights.maxCoeff();
    Matrix<Scalar> scaled(n_, n_);
    double total = 0;
    origins_.reserve(count);
    weights_.reserve(count);
    for (Index visit = 0, k = 0; visit < count; ++visit, k = (k + stride) % count) {
      const double weight = weights.size() == 0 ? 1 : weights[k] / heaviest;
      if (weight == 0) continue;
      if (stack.size > 32) check_interrupt();
      coordinates.import_matrix(stack.matrix(k), static_cast<T>(std::sqrt(weight)),
                                part != Part::symmetric, scaled);
      const double energy = scaled.squaredNorm();
      if (energy == 0) continue;
      total += energy;
      energy_ += symmetrize(scaled, static_cast<Index>(origins_.size()) * per_matrix());
      origins_.push_back(k);
      weights_.insert(weights_.end(), per_matrix(), weight);
    }
    asymmetry_ = total > 0 ? std::max(0.0, 1 - energy_ / total) : 1;
  }

  MatrixSet<Scalar> set(int n_threads) const {
    const auto count = static_cast<Index>(origins_.size()) * per_matrix();
    return {storage_.data(), n_, count, part_ != Part::symmetric, n_threads};
  }
  Index per_matrix() const { return part_ == Part::hermitian_and_skew ? 2 : 1; }
  /// The position in the stack of each matrix that was kept.
  const std::vector<Index>& origins() const { return origins_; }
  /// One for each matrix of `set`.
  const std::vector<double>& weights() const { return weights_; }
  double energy() const { return energy_; }
  /// The share of the energy that was left out.
  double asymmetry() const { return asymmetry_; }
  bool is_symmetric() const { return asymmetry_ < std::max<double>(1e-11, 100 * epsilon<Scalar>); }

 private:
  static Scalar flip(Scalar value, T sign) {
    return make_scalar<Scalar>(std::real(value), sign * std::imag(value));
  }

  /// Returns the energy that is kept.
  double symmetrize(const Matrix<Scalar>& transposed, Index slot) {
    constexpr Index strip = 8;  // Strips use whole cache lines on both sides of the transposition.
    const T sign = part_ == Part::symmetric ? 1 : -1;
    const Index n = n_;
    const Scalar* EIGEN_RESTRICT from = transposed.data();
    Scalar* EIGEN_RESTRICT to = &storage_(0, slot);
    for (Index first = 0; first < n; first += strip) {
      const Index end = std::min(n, first + strip);
      for (Index j = 0; j < end; ++j) {
        for (Index i = first; i < end; ++i) {
          const Scalar mean = (from[j + i * n] + flip(from[i + j * n], sign)) * T(0.5);
          to[i + j * n] = mean;
          to[j + i * n] = flip(mean, sign);
        }
      }
    }
    for (Index at = 0; per_matrix() == 2 && at < n * n; ++at) {
      to[n * n + at] = (conjugate(from[at]) - to[at]) * make_scalar<Scalar>(0, 1);
    }
    return Eigen::Map<const Vector<Scalar>>(&storage_(0, slot), per_matrix() * n_ * n_)
        .squaredNorm();
  }

  Index n_;
  Part part_;
  Matrix<Scalar> storage_;
  std::vector<Index> origins_;
  std::vector<double> weights_;
  double energy_ = 0;
  double asymmetry_ = 0;
};

}  // namespace jointdiag::matrix
