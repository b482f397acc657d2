#pragma once

#include "jointdiag/tensor/detection.hpp"
#include "jointdiag/tensor/search.hpp"

namespace jointdiag {

enum class TensorMethod {
  automatic,  ///< An algebraic start, sweeps, and a least-squares fit that keeps the ties.
  t_aluja,
  t_aluja_a,
};

/// The tolerance bounds the largest shear of a named method's last sweep, and for the default the
/// relative decrease of the squared error that may be left.
template <class Scalar>
struct TensorOptions : Control {
  TensorMethod method = TensorMethod::automatic;
  std::optional<TensorStructure> structure;  ///< Empty: detected.
  std::optional<Index> n_components;         ///< Empty: the least numerical rank of a mode.
  ModeMatrices<Scalar> init;                 ///< Diagonalizers; tied modes take their leader's.
};

/// Components come in order of falling energy. The residual is the relative off-diagonal norm.
template <class Scalar>
struct TensorResult : Report {
  ModeMatrices<Scalar> diagonalizers;  ///< N x n, left inverses of the factors.
  ModeMatrices<Scalar> factors;        ///< Unit columns whose largest entry is real and positive.
  Matrix<Scalar> diagonals;            ///< K x N.
  TensorStructure structure = TensorStructure::general;
  Index n_components = 0;  ///< With `Status::rank_deficient`, the rank, and all else is empty.
  bool collapsed = false;  ///< Rows locked onto one component, which never counts as converged.
  /// For the default: the power that the misfit, taken as white noise, is expected to leak into
  /// the worst row of B A. Near one, the data does not determine the diagonalizers.
  double leakage = 0;
};

namespace sets {

/// The order and the phases that make a result unique. `diagonals` go with the unit factors.
template <class Scalar>
void arrange(const Estimate<Scalar>& estimate, const Matrix<Scalar>& diagonals, double scale,
             TensorResult<Scalar>& result) {
  FactorList<Scalar> all = estimate.factors;
  all.insert(all.begin(), diagonals);
  CpModel<Scalar> model = cp::standard_model(std::move(all), 1);
  result.diagonals = std::move(model.factors[0]);
  for (Index j = 0; j < diagonals.cols(); ++j) {
    cp::scale_column(result.diagonals, j, model.weights(j));
  }
  result.diagonals *= static_cast<Real<Scalar>>(scale);
  result.factors.assign(model.factors.begin() + 1, model.factors.end());
  for (std::size_t mode = 0; mode < result.factors.size(); ++mode) {
    const Matrix<Scalar>& rows = estimate.diagonalizers[mode];
    result.diagonalizers.push_back(solve(product(rows, result.factors[mode]), rows));
  }
  copy_leaders(result.structure, result.factors);
  copy_leaders(result.structure, result.diagonalizers);
}

template <class Scalar>
Index checked_size(const TensorView<Scalar>& set, const TensorOptions<Scalar>& options) {
  require((set.order() == 3 || set.order() == 4) && set.size() > 0,
          "expected a set of matrices or of third-order tensors");
  require(set.order() == 4 || options.method == TensorMethod::automatic,
          "T-ALUJA needs a set of third-order tensors");
  require(fits_shape(options.structure.value_or(TensorStructure::general), set.shape),
          "tied modes must have the same length");
  require(options.max_iterations.value_or(1) > 0, "max_iterations must be positive");
  const auto& init = options.init;
  const Index shortest = *std::min_element(set.shape.begin() + 1, set.shape.end());
  const Index size = options.n_components.value_or(init.empty() ? shortest : init[0].rows());
  require(size >= 1 && size <= shortest, "n_components must be from 1 to the shortest mode");
  require(init.empty() || static_cast<Index>(init.size()) + 1 == set.order(),
          "init must hold one diagonalizer per mode");
  for (std::size_t mode = 0; mode < init.size(); ++mode) {
    require(init[mode].rows() == size && init[mode].cols() == set.shape[mode + 1],
            "each diagonalizer of init must have shape (n_components, length of its mode)");
  }
  return size;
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

/// T-ALUJA or T-ALUJA-A alone. As in the thesis, the sweeps stay in the row space of `init`.
template <class Scalar>
Estimate<Scalar> run_named(const TensorView<Scalar>& set, const ModeMatrices<Scalar>& bases,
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

  Progress<Scalar> progress{
      {}, options.max_iterations.value_or(named ? 500 : 1000), n_threads, callback};
  const auto conclude = [&](const Estimate<Scalar>& estimate, const Matrix<Scalar>& diagonals) {
    static_cast<Report&>(result) = std::move(progress.report);
    result.residual = estimate.residual;

    if (result.collapsed && result.converged()) result.status = Status::stalled;
    arrange(estimate, diagonals, data.scale(), result);
    return std::move(result);
  };
  if (named) {
    const auto kind =
        options.method == TensorMethod::t_aluja ? SweepKind::classic : SweepKind::adapted;
    const double tolerance = options.tolerance.value_or(std::cbrt(epsilon<Scalar>) / 6);
    const auto estimate = run_named(set, subspaces.bases, init,
                                    {structure, kind, tolerance, progress.allowed()}, progress);
    result.collapsed = rows_collapsed(estimate, n_threads);
    return conclude(estimate, estimate.diagonals);
  }
  auto model = Search<Scalar>(set, subspaces, structure, options.tolerance, progress).run(init);
  if (may_hide_ties && progress.allowed() > 0) {
    structure = add_hidden_ties(set, structure, model, n_threads);
  }
  if (progress.report.status != Status::stopped) progress.report.status = model.status;
  auto estimate = from_factors(set, model.factors, n_threads);
  const bool singular = !estimate.is_invertible();
  if (singular) estimate = from_factors(set, nudged(model.factors, subspaces.bases), n_threads);
  const auto diagonals = fit_diagonals(set, estimate.factors, n_threads).diagonals;
  result.collapsed = singular || components_collapsed(model);
  result.leakage =
      expected_leakage(estimate, diagonals, noise_per_entry(set, model) * data.energy());
  return conclude(estimate, diagonals);
}

}  // namespace jointdiag
