#pragma once

#include "jointdiag/tensor/least_squares.hpp"

// A small residual does not prove success: these tell a real solution from a false one.
namespace jointdiag::sets {

/// Whether the vectors behind a Gram matrix, scaled to unit norm, are nearly dependent.
template <class Scalar>
bool are_dependent(Matrix<Scalar> overlaps) {
  constexpr Real<Scalar> least_eigenvalue = 1e-3F;
  for (Index j = 0; j < overlaps.cols(); ++j) overlaps(j, j) *= 1 - least_eigenvalue;
  return !cholesky(overlaps);
}

/// Rows that have locked onto one component give dependent slices, where those of a diagonal set
/// are orthogonal, or leave a diagonal empty.
template <class Scalar>
bool rows_collapsed(const Estimate<Scalar>& estimate, int n_threads) {
  const double negligible = epsilon<Scalar> * std::sqrt(energy_of(estimate.transformed.view()));
  for (Index j = 0; j < estimate.diagonals.cols(); ++j) {
    if (!(column_norm(estimate.diagonals, j) > negligible)) return true;
  }
  for (Index mode = 1; mode < order_of(estimate.transformed.shape); ++mode) {
    if (are_dependent(mode_gram(estimate.transformed.view(), mode, n_threads))) return true;
  }
  return false;
}

/// The same for a least-squares fit, whose diagonalizers may rightly amplify the noise until it
/// fills the slices: whole components are dependent, though the data does not force them to be.
template <class Scalar>
bool components_collapsed(const Model<Scalar>& model) {
  if (is_exact<Scalar>(model.error)) return false;
  ModeMatrices<Scalar> all = model.factors;
  all.push_back(model.diagonals);
  return are_dependent(joint_overlaps(all));
}

/// The entries of a set, less the unknowns of a model without ties; at least one.
template <class Scalar>
Index n_spare_entries(const TensorView<Scalar>& set, Index rank) {
  Index count = set.size();
  for (const Index length : set.shape) count -= rank * (length - 1);
  return std::max<Index>(count, 1);
}

/// The relative error energy that one entry adds, if the error is white.
template <class Scalar>
double noise_per_entry(const TensorView<Scalar>& set, const Model<Scalar>& model) {
  return model.error / static_cast<double>(n_spare_entries(set, model.diagonals.cols()));
}

/// The off-diagonal energy under square diagonalizers that are scaled to keep volumes.
template <class Scalar>
double error_after_diagonalizers(const Estimate<Scalar>& estimate) {
  double log_volume = 0;
  for (const auto& rows : estimate.diagonalizers) log_volume += log_abs_determinant(rows);
  const double gain = std::exp(2 * log_volume / static_cast<double>(estimate.diagonals.cols()));
  return abs2(estimate.residual) * energy_of(estimate.transformed.view()) / gain;
}

/// The power that noise of this variance is expected to leak into the worst row of B A, to first
/// order. `diagonals` go with the estimate's unit factors.
template <class Scalar>
double expected_leakage(const Estimate<Scalar>& estimate, const Matrix<Scalar>& diagonals,
                        double variance) {
  double worst = 0;
  for (std::size_t mode = 0; mode < estimate.factors.size(); ++mode) {
    ModeMatrices<Scalar> others = estimate.factors;
    others[mode] = diagonals;
    const double spread = std::abs(inverse(joint_overlaps(others)).trace());
    const Matrix<Scalar> rows = gram(estimate.diagonalizers[mode]);
    for (Index i = 0; i < rows.rows(); ++i) {
      const double leakage = variance * spread * std::real(rows(i, i));
      worst = std::max(worst, std::isfinite(leakage) ? leakage : 1);
    }
  }
  return worst;
}

}  // namespace jointdiag::sets
