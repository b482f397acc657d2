#pragma once

#include "jointdiag/cpd/model.hpp"
#include "jointdiag/tensor/options.hpp"
#include "jointdiag/tensor/reliability.hpp"

// From a solver's last estimate to the result, whose report and structure are already set.
namespace jointdiag::sets {

/// The order and the phases that make a result unique. `diagonals` go with the unit factors.
template <class Scalar>
void arrange(const Estimate<Scalar>& estimate, const Matrix<Scalar>& diagonals,
             TensorResult<Scalar>& result) {
  FactorList<Scalar> all = estimate.factors;
  all.insert(all.begin(), diagonals);
  CpModel<Scalar> model = cp::standard_model(std::move(all), 1);
  result.unique = !cp::find_twins(model);
  result.diagonals = std::move(model.factors[0]);
  for (Index j = 0; j < diagonals.cols(); ++j) {
    cp::scale_column(result.diagonals, j, model.weights(j));
  }
  result.residual = estimate.residual;
  if (result.collapsed && result.converged()) result.status = Status::stalled;
  result.factors.assign(model.factors.begin() + 1, model.factors.end());
  for (std::size_t mode = 0; mode < result.factors.size(); ++mode) {
    const Matrix<Scalar>& rows = estimate.diagonalizers[mode];
    result.diagonalizers.push_back(solve(product(rows, result.factors[mode]), rows));
  }
  copy_leaders(result.structure, result.factors);
  copy_leaders(result.structure, result.diagonalizers);
}

/// Factors that have lost rank, moved just far enough to have diagonalizers.
template <class Scalar>
ModeMatrices<Scalar> nudged(ModeMatrices<Scalar> factors, const ModeMatrices<Scalar>& bases) {
  for (std::size_t mode = 0; mode < factors.size(); ++mode) {
    for (Index j = 0; j < factors[mode].cols(); ++j) cp::normalize_column(factors[mode], j);
    factors[mode] += std::sqrt(epsilon<Scalar>) * bases[mode];
  }
  return factors;
}

template <class Scalar>
void conclude_sweeps(const Estimate<Scalar>& estimate, int n_threads,
                     TensorResult<Scalar>& result) {
  result.collapsed = rows_collapsed(estimate, n_threads);
  arrange(estimate, estimate.diagonals, result);
}

template <class Scalar>
void conclude_fit(const TensorView<Scalar>& set, const ModeMatrices<Scalar>& bases,
                  const Model<Scalar>& model, int n_threads, TensorResult<Scalar>& result) {
  auto estimate = from_factors(set, model.factors, n_threads);
  const bool singular = !estimate.is_invertible();
  if (singular) estimate = from_factors(set, nudged(model.factors, bases), n_threads);
  const auto diagonals = fit_diagonals(set, estimate.factors, n_threads).diagonals;
  result.is_least_squares = true;
  result.collapsed = singular || components_collapsed(model);
  result.leakage =
      expected_leakage(estimate, diagonals, noise_per_entry(set, model) * energy_of(set));
  arrange(estimate, diagonals, result);
}

}  // namespace jointdiag::sets
