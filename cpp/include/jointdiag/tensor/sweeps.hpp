#pragma once

#include "jointdiag/tensor/adapted_sweep.hpp"
#include "jointdiag/tensor/classic_sweep.hpp"
#include "jointdiag/tensor/estimate.hpp"

namespace jointdiag::sets {

enum class SweepKind {
  classic,  ///< T-ALUJA.
  adapted,  ///< T-ALUJA-A in the thesis's order.
  robust,   ///< T-ALUJA-A in the order that suits the structure: by fibres or by pivots.
};

template <class Scalar>
struct SweepStep {
  ModeMatrices<Scalar> diagonalizers;
  double size;
};

template <class Scalar>
SweepStep<Scalar> sweep_once(const Estimate<Scalar>& estimate, TensorStructure structure,
                             SweepKind kind, int n_threads) {
  const auto apply = [&](const auto& sweep) {
    SweepStep<Scalar> step{{}, sweep.largest_step()};
    for (int mode = 0; mode < 3; ++mode) {
      step.diagonalizers.push_back(product(sweep.shears(mode), estimate.diagonalizers[mode]));
    }
    return step;
  };
  if (kind == SweepKind::classic) {
    ClassicSweep<Scalar> sweep(estimate.transformed.view(), structure);
    sweep.in_thesis_order();
    return apply(sweep);
  }
  AdaptedSweep<Scalar> sweep(estimate.transformed.view(), structure, n_threads);
  if (kind == SweepKind::adapted) {
    sweep.in_thesis_order();
  } else if (structure == TensorStructure::general) {
    sweep.by_fibres();
  } else {
    sweep.by_pivots();
  }
  return apply(sweep);
}

struct SweepPlan {
  TensorStructure structure;
  SweepKind kind;
  double tolerance;  ///< On the largest shear of a sweep.
  int max_sweeps;
};

/// Improves `estimate`; short of convergence it ends as the one of least residual. The
/// transformed set is rebuilt after each sweep, because one kept in place drifts from the truth.
template <class Scalar>
Status run_sweeps(const Reduced<Scalar>& reduced, const SweepPlan& plan, Estimate<Scalar>& estimate,
                  Progress<Scalar>& progress) {
  const int n_threads = progress.n_threads;
  ModeMatrices<Scalar> best = estimate.diagonalizers;
  double least_residual = estimate.residual;
  Status status = Status::iteration_limit;
  for (int left = plan.max_sweeps; left > 0 && status == Status::iteration_limit; --left) {
    auto step = sweep_once(estimate, plan.structure, plan.kind, n_threads);
    estimate.transformed = {};  // Makes room for the next one.
    estimate = from_diagonalizers(reduced, std::move(step.diagonalizers), n_threads);
    if (!estimate.is_invertible()) {
      status = Status::stalled;
    } else if (progress.record(estimate, &reduced.projections)) {
      status = Status::stopped;
    } else if (step.size <= plan.tolerance) {
      return Status::converged;
    }
    if (estimate.residual < least_residual) {
      best = estimate.diagonalizers;
      least_residual = estimate.residual;
    }
  }
  if (estimate.residual != least_residual) estimate = from_diagonalizers(reduced, best, n_threads);
  return status;
}

}  // namespace jointdiag::sets
