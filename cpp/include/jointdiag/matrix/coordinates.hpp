#pragma once

#include <numeric>
#include <vector>

#include "jointdiag/linalg/rows.hpp"
#include "jointdiag/matrix/estimate.hpp"
#include "jointdiag/matrix/options.hpp"

namespace jointdiag::matrix {

/// The map between the solvers' scaled channels and the caller's.
template <class Scalar>
class Coordinates {
  using T = Real<Scalar>;

 public:
  Coordinates(const Vector<T>& scales, const std::optional<Reduction<Scalar>>& reduction)
      : scales_(scales), unit_(scales.minCoeff()), ratios_(scales / unit_), reduction_(reduction) {}

  Index dimension() const { return reduction_ ? reduction_->projection.rows() : scales_.size(); }

  /// The solvers' matrices are the square of this times the caller's, in the loudest channel.
  T unit() const { return unit_; }

  /// The transpose of `factor` times a row-major matrix of the caller's, as the solvers see it.
  void import_matrix(const Scalar* source, T factor, bool hermitian, Matrix<Scalar>& target) const {
    const Index n = scales_.size();
    target.resize(n, n);
    for (Index j = 0; j < n; ++j) {
      const Scalar* EIGEN_RESTRICT from = source + j * n;
      Scalar* EIGEN_RESTRICT to = &target(0, j);
      const T outer = scales_[j] * factor;
      for (Index i = 0; i < n; ++i) to[i] = from[i] * scales_[i] * outer;
    }
    if (!reduction_) return;
    const auto projection = view(reduction_->projection);
    target = product(product(projection.conjugate(hermitian), target), projection.transpose());
  }

  /// The caller's starting rows, at a harmless scale.
  Matrix<Scalar> import_rows(Matrix<Scalar> rows) const {
    for (Index j = 0; j < rows.cols(); ++j) rows.col(j) /= ratios_[j];
    if (reduction_) rows = product(rows, reduction_->expansion);
    for (Index i = 0; i < rows.rows(); ++i) rows.row(i) *= 1 / rows.row(i).cwiseAbs().maxCoeff();
    return rows;
  }

  Matrix<Scalar> rows(Matrix<Scalar> own) const {
    if (reduction_) own = product(own, reduction_->projection);
    for (Index j = 0; j < own.cols(); ++j) own.col(j) *= ratios_[j];
    return own;
  }

  Matrix<Scalar> mixing(Matrix<Scalar> own) const {
    if (reduction_) own = product(reduction_->expansion, own);
    for (Index j = 0; is_balanced() && j < own.cols(); ++j) {
      for (Index i = 0; i < own.rows(); ++i) own(i, j) /= ratios_[i];
    }

    return own;
  }

  /// The relative off-diagonal norm, with the rows scaled as in the result.
  double residual(const Matrix<Scalar>& own_mixing, const Matrix<T>& energy) const {
    const Matrix<Scalar> columns = mixing(own_mixing);
    Vector<T> norms(columns.cols());
    for (Index j = 0; j < columns.cols(); ++j) norms[j] = columns.col(j).norm();
    const auto [off, on] = scaled_energies<T>(energy, norms / norms.maxCoeff());
    return off == 0 ? 0 : std::isfinite(off + on) ? std::sqrt(off / (off + on)) : 1;
  }

 private:
  bool is_balanced() const { return ratios_.maxCoeff() > 1; }

  Vector<T> scales_;
  T unit_;
  Vector<T> ratios_;
  const std::optional<Reduction<Scalar>>& reduction_;
};

}  // namespace jointdiag::matrix
