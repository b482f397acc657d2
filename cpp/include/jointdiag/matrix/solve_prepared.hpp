#pragma once

#include <string>

#include "jointdiag/matrix/automatic.hpp"
#include "jointdiag/matrix/named_methods.hpp"
#include "jointdiag/matrix/present.hpp"
#include "jointdiag/matrix/scaling.hpp"

namespace jointdiag::matrix {

template <class Scalar>
bool needs_definite(const MatrixOptions<Scalar>& options) {
  return options.method == MatrixMethod::pham || (options.method == MatrixMethod::automatic &&
                                                  options.refinement == Refinement::likelihood);
}

template <class Scalar>
bool needs_hermitian(const MatrixOptions<Scalar>& options) {
  return needs_definite(options) || options.method == MatrixMethod::orthogonal ||
         options.method == MatrixMethod::cjdi;
}

[[noreturn]] inline void refuse_indefinite(Index position) {
  throw std::invalid_argument("matrices[" + std::to_string(position) +
                              "] is not positive definite, as the likelihood needs; use a method "
                              "or refinement of least squares, or shrink the covariances");
}

template <class Scalar>
void require_definite(const MatrixStack<Scalar>& stack, const PreparedSet<Scalar>& prepared,
                      const Vector<double>& weights) {
  const auto& origins = prepared.origins();
  const auto set = prepared.set(1);

  // Name the first in the caller's order. A matrix that was dropped though it has weight is zero.
  std::vector<Index> slots(stack.count, -1);
  for (Index slot = 0; slot < set.count; ++slot) slots[origins[slot]] = slot;
  for (Index k = 0; k < stack.count; ++k) {
    if (weights.size() > 0 && weights[k] == 0) continue;
    if (slots[k] < 0 || !is_definite<Scalar>(set[slots[k]])) refuse_indefinite(k);
  }
}

template <class Scalar>
std::optional<Estimate<Scalar>> read_init(const MatrixOptions<Scalar>& options,
                                          const Coordinates<Scalar>& coordinates) {
  if (options.init.size() == 0) return std::nullopt;
  auto init = Estimate<Scalar>::from_rows(coordinates.import_rows(options.init));
  require(init.is_finite() && init.mixing.norm() * epsilon<Scalar> < 0.01,
          "init is singular on the range of the matrices; its rows must be independent");
  if (options.method != MatrixMethod::orthogonal) return init;
  return Estimate<Scalar>::from_rows(orthonormalize<Scalar>(init.rows.adjoint()).adjoint());
}

/// Solves a set whose symmetry is settled.
template <class Scalar>
Diagonalization<Scalar> solve_prepared(const MatrixStack<Scalar>& stack,
                                       const PreparedSet<Scalar>& prepared,
                                       const Coordinates<Scalar>& coordinates,
                                       const MatrixOptions<Scalar>& options,
                                       const Callback<Matrix<Scalar>>& callback) {
  const auto set = prepared.set(options.n_threads);
  require(
      set.may_be_definite() || !needs_hermitian(options),
      "this method is not defined for complex symmetric sets, only for real and Hermitian ones");
  require(prepared.asymmetry() < 1 - 8 * epsilon<Scalar>,
          "matrices has no variance in its symmetric part: it is antisymmetric");
  Diagonalization<Scalar> result;
  result.structure = set.hermitian ? MatrixStructure::hermitian : MatrixStructure::symmetric;
  result.unexplained = prepared.asymmetry();
  const double rounding = resolution(stack);
  if (!options.reduction && !has_full_rank(set, prepared.energy(), rank_tolerance(rounding))) {
    result.status = Status::rank_deficient;
    return result;
  }
  if (needs_definite(options)) require_definite(stack, prepared, options.weights);

  const auto init = read_init(options, coordinates);
  Search<Scalar> search(set, options, coordinates, callback);
  Fit<Scalar> fit;
  if (set.n == 1 || (!init && is_proportional(set, 16 * rounding))) {
    fit = {Estimate<Scalar>::from_rows(spectral_rows<Scalar>(set, set[0])), {}, true};
  } else if (options.method == MatrixMethod::automatic) {
    AutomaticSolver<Scalar> solver(set, prepared.weights().data(), options.refinement, init,
                                   search);
    fit = solver.solve();
    result.refinement = solver.refinement();
    result.unique = !solver.is_swamped();
  } else if (options.method == MatrixMethod::pham) {
    Index culprit = 0;
    auto found = solve_pham(set, prepared.weights().data(), init, search, culprit);
    if (!found) refuse_indefinite(prepared.origins()[culprit]);
    fit = std::move(*found);
  } else {
    fit = solve_named(set, options.method, options.step, init, search);
  }
  measure_all(set, fit);
  static_cast<Report&>(result) = search.finish(fit);
  result.unique =
      result.unique && has_distinct_profiles(fit.moments.diagonals,
                                             options.method == MatrixMethod::orthogonal, rounding);
  present(stack, prepared, coordinates, fit, result);
  return result;
}

}  // namespace jointdiag::matrix
