#pragma once

#include "jointdiag/tensor/conclusion.hpp"
#include "jointdiag/tensor/detection.hpp"
#include "jointdiag/tensor/search.hpp"

namespace jointdiag {
namespace sets {

template <class Scalar>
double default_step_tolerance() {
  return std::cbrt(epsilon<Scalar>) / 6;
}

/// Sweeps alone. As in the thesis, they stay in the row space of `init`.
template <class Scalar>
Estimate<Scalar> sweep_alone(const TensorView<Scalar>& set, const ModeMatrices<Scalar>& bases,
                             const ModeMatrices<Scalar>& init, const SweepPlan& plan,
                             Progress<Scalar>& progress) {
  const Reduced<Scalar> reduced(set, bases, init.empty() ? adjoints(bases) : init,
                                progress.n_threads);
  const Index n = bases[0].cols();
  auto estimate = from_diagonalizers(
      reduced, ModeMatrices<Scalar>(3, Matrix<Scalar>::Identity(n, n)), progress.n_threads);
  require(estimate.is_invertible(), singular_init_message);
  progress.report.status = run_sweeps(reduced, plan, estimate, progress);
  estimate.diagonalizers = products(estimate.diagonalizers, reduced.projections);
  estimate.factors = products(bases, estimate.factors);
  return estimate;
}

/// The default. Ties beyond `result.structure` are looked for if `detect` is set.
template <class Scalar>
void solve_by_default(const TensorView<Scalar>& set, const Subspaces<Scalar>& subspaces,
                      const ModeMatrices<Scalar>& init, std::optional<double> tolerance,
                      bool detect, Progress<Scalar>& progress, TensorResult<Scalar>& result) {
  const int n_threads = progress.n_threads;
  Report& report = progress.report;
  Search<Scalar> search(set, subspaces, result.structure, tolerance, progress);
  search.search_core(init);
  if (search.sweeps_fit_better() && progress.allowed() > 0) {
    const SweepPlan plan{result.structure, SweepKind::robust,
                         tolerance.value_or(default_step_tolerance<Scalar>()),
                         progress.allowed(50)};
    const auto estimate =
        sweep_alone(set, subspaces.bases, search.swept_diagonalizers(), plan, progress);
    if (progress.allowed() == 0 || (report.converged() && !rows_collapsed(estimate, n_threads))) {
      return conclude_sweeps(estimate, n_threads, result);
    }
  }
  Model<Scalar> model = search.finish();
  if (detect && progress.allowed() > 0) {
    result.structure = add_hidden_ties(set, result.structure, model, n_threads);
  }
  if (report.status != Status::stopped) report.status = model.status;
  conclude_fit(set, subspaces.bases, model, n_threads, result);
}

}  // namespace sets

/// Diagonalizes a set of shape (K, n1, n2, n3), with T_k ~ D_k x1 A1 x2 A2 x3 A3, or of shape
/// (K, m, n), with M_k ~ A1 D_k A2^T. The callback sees the diagonalizers.
template <class Scalar>
TensorResult<Scalar> diagonalize_tensors(const TensorView<Scalar>& tensors,
                                         const TensorOptions<Scalar>& options = {},
                                         const Callback<ModeMatrices<Scalar>>& callback = {}) {
  using namespace sets;
  const Index size = checked_size(tensors, options);
  const cp::Observations<Scalar> data(tensors);
  const TensorView<Scalar>& set = data.tensor();
  const int n_threads = options.n_threads;
  const bool named = options.method != TensorMethod::automatic;

  TensorResult<Scalar> result;
  TensorStructure& structure = result.structure;
  structure = options.structure ? *options.structure : exact_symmetry(set);
  const bool may_hide_ties = !options.structure && structure != TensorStructure::symmetric;
  if (named && may_hide_ties && antisymmetric_share(set, 1) < 0.2) {
    TensorOptions<Scalar> trial;
    trial.n_components = options.n_components;
    trial.init = options.init;
    trial.n_threads = n_threads;
    structure = diagonalize_tensors(set, trial).structure;
  }
  const Subspaces<Scalar> subspaces(set, structure, size, n_threads);
  result.n_components = subspaces.rank;
  if (subspaces.rank < (options.n_components || !options.init.empty() ? size : 1)) {
    result.status = Status::rank_deficient;
    return result;
  }
  ModeMatrices<Scalar> init = options.init;
  copy_leaders(structure, init);

  Progress<Scalar> progress{result, options.max_iterations.value_or(named ? 500 : 1000), n_threads,
                            callback};
  if (named) {
    const bool classic = options.method == TensorMethod::t_aluja;
    const SweepPlan plan{structure, classic ? SweepKind::classic : SweepKind::adapted,
                         options.tolerance.value_or(default_step_tolerance<Scalar>()),
                         progress.allowed()};
    conclude_sweeps(sweep_alone(set, subspaces.bases, init, plan, progress), n_threads, result);
  } else {
    solve_by_default(set, subspaces, init, options.tolerance, may_hide_ties, progress, result);
  }
  result.diagonals *= static_cast<Real<Scalar>>(data.scale());
  return result;
}

}  // namespace jointdiag
