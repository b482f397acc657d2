#pragma once

#include "jointdiag/core/control.hpp"
#include "jointdiag/core/random.hpp"
#include "jointdiag/two_sided/sweep.hpp"

namespace jointdiag {

/// By default at most 100 sweeps, until no leak exceeds the square root of epsilon.
struct TwoSidedOptions : Control {
  /// Pencils to try until the sweeps converge: the two leading slices, then random combinations.
  int max_starts = 3;
  /// Other than zero, makes the first pencil a random one too.
  std::uint64_t seed = 0;
};

/// S_k ~ A1 diag(d_k) A2^T.
template <class Scalar>
struct TwoSidedResult : Report {
  SidePair<Scalar> diagonalizers;  ///< With unit rows.
  SidePair<Scalar> factors;        ///< Their inverses, A1 and A2.
  Matrix<Scalar> diagonals;        ///< K x N.
};

/// Sweeps from `sides`. Unless they converge, the result is the best estimate seen.
template <class Scalar>
TwoSidedResult<Scalar> sweep_two_sided(const Matrix<Scalar>& slices, SidePair<Scalar> sides,
                                       const Control& control = {},
                                       const Callback<SidePair<Scalar>>& callback = {}) {
  const Index n = slices.rows();
  require(slices.size() > 0 && slices.cols() % n == 0, "expected square slices side by side");
  for (const auto& side : sides) {
    require(side.rows() == n && side.cols() == n, "the start must have the shape of a slice");
  }
  TwoSidedSweep<Scalar> sweep(slices);
  TwoSidedResult<Scalar> result;
  double kept_residual = 0;
  const auto keep = [&](double residual) {
    kept_residual = residual;
    result.diagonalizers = sides;
    result.diagonals = sweep.diagonals().transpose();
  };
  keep(sweep.evaluate(sides));
  while (result.status == Status::iteration_limit &&
         result.n_iterations() < control.max_iterations.value_or(100)) {
    const double step = sweep.step(sides);
    const double residual = sweep.evaluate(sides);
    if (!std::isfinite(residual)) {
      result.status = Status::stalled;
      break;
    }
    if (step <= control.tolerance.value_or(std::sqrt(epsilon<Scalar>))) {
      result.status = Status::converged;
    }
    if (result.converged() || residual < kept_residual) keep(residual);
    result.record(residual, callback, [&] { return sides; });
  }
  result.residual = kept_residual;
  result.factors = {inverse(result.diagonalizers[0]), inverse(result.diagonalizers[1])};
  return result;
}

/// Diagonalizes the square slices [S_1 ... S_K], best given in order of falling energy.
/// Their entries must be small enough to square twice.
template <class Scalar>
TwoSidedResult<Scalar> solve_two_sided(const Matrix<Scalar>& slices,
                                       const TwoSidedOptions& options = {},
                                       const Callback<SidePair<Scalar>>& callback = {}) {
  require(slices.size() > 0 && slices.cols() % slices.rows() == 0,
          "expected square slices side by side");
  const Index count = slices.cols() / slices.rows();
  Random random(options.seed);
  TwoSidedResult<Scalar> best;
  for (int start = 0; start < std::max(options.max_starts, 1); ++start) {
    Matrix<Scalar> weights = Matrix<Scalar>::Identity(count, 2);
    if (start > 0 || options.seed != 0) weights = random.normal<Scalar>(count, 2);
    auto result = sweep_two_sided(slices, diagonalize_pencil(slices, weights), options, callback);
    const bool done = result.converged() || result.status == Status::stopped;
    if (start == 0 || done || result.residual < best.residual) best = std::move(result);
    if (done) break;
  }
  return best;
}

}  // namespace jointdiag
