#pragma once

#include "jointdiag/matrix/solve_prepared.hpp"

namespace jointdiag {

namespace matrix {

template <class Scalar>
void check_problem(const MatrixStack<Scalar>& stack, const MatrixOptions<Scalar>& options) {
  const Index n = stack.size;
  require(n > 0 && stack.count > 0, "matrices is empty");
  const auto& weights = options.weights;
  require(weights.size() == 0 || (weights.size() == stack.count && weights.allFinite() &&
                                  weights.minCoeff() >= 0 && weights.maxCoeff() > 0),
          "weights needs one finite, non-negative number per matrix, not all zero");
  const Index dimension = options.reduction ? options.reduction->projection.rows() : n;
  require(
      options.init.size() == 0 || (options.init.rows() == dimension && options.init.cols() == n),
      "init must have the shape of the diagonalizer");
  if (!options.reduction) return;
  const auto& [projection, expansion] = *options.reduction;
  require(dimension >= 1 && dimension <= n && projection.cols() == n && expansion.rows() == n &&
              expansion.cols() == dimension && projection.allFinite() && expansion.allFinite(),
          "the reduction is not finite, or does not match the shape of the matrices");
}

/// The symmetry that the last matrix is nearer to, which is usually the set's.
template <class Scalar>
Part likelier_part(const MatrixStack<Scalar>& stack) {
  const Eigen::Map<const Matrix<Scalar>> last(stack.matrix(stack.count - 1), stack.size,
                                              stack.size);
  double agreement = 0;  // Of the signs of mirrored imaginary parts.
  for (Index j = 0; j < stack.size; ++j) {
    for (Index i = 0; i < j; ++i) {
      const double upper = std::imag(last(i, j));
      const double lower = std::imag(last(j, i));
      agreement += std::abs(upper + lower) - std::abs(upper - lower);
    }
  }
  return agreement > 0 ? Part::symmetric : Part::hermitian;
}

/// The share of the energy that a result leaves off the diagonal, the part it dropped included.
template <class Scalar>
double leftover(const Diagonalization<Scalar>& result) {
  return result.unexplained + (1 - result.unexplained) * abs2(result.residual);
}

}  // namespace matrix

/// Finds B that makes every B M_k B^T, or B M_k B^H, as diagonal as it can be. The callback sees B.
/// A set whose matrices share a null direction comes back as `Status::rank_deficient`.
template <class Scalar>
Diagonalization<Scalar> diagonalize(const MatrixStack<Scalar>& stack,
                                    const MatrixOptions<Scalar>& options = {},
                                    const Callback<Matrix<Scalar>>& callback = {}) {
  using namespace matrix;
  check_problem(stack, options);
  const bool balance = options.method != MatrixMethod::orthogonal;
  const auto scales = channel_scales(stack, options.weights, balance);
  const Coordinates<Scalar> coordinates(scales, options.reduction);
  std::optional<PreparedSet<Scalar>> prepared;
  double asymmetry = 0;
  const auto fits = [&](Part part) {
    const auto& set = prepared.emplace(stack, options.weights, coordinates, part);
    asymmetry = set.asymmetry();
    return set.is_symmetric();
  };
  const auto solve = [&] {
    return solve_prepared(stack, *prepared, coordinates, options, callback);
  };
  const auto solve_hermitian = [&] {
    if (!fits(Part::hermitian) && !needs_definite(options)) fits(Part::hermitian_and_skew);
    return solve();
  };
  if (!is_complex<Scalar> || options.structure == MatrixStructure::symmetric) {
    fits(Part::symmetric);
    return solve();
  }
  if (options.structure == MatrixStructure::hermitian) return solve_hermitian();
  if ((likelier_part(stack) == Part::hermitian && fits(Part::hermitian)) || fits(Part::symmetric)) {
    return solve();
  }
  // Neither symmetry holds to rounding, so the better fit decides.
  std::optional<Diagonalization<Scalar>> symmetric;
  if (asymmetry < 0.25 && !needs_hermitian(options)) {
    symmetric = solve();
    if (symmetric->status == Status::stopped || leftover(*symmetric) < 0.01) return *symmetric;
  }
  auto best = solve_hermitian();
  if (symmetric && leftover(*symmetric) < leftover(best)) best = std::move(*symmetric);
  best.unexplained = leftover(best);
  return best;
}

/// Solves `n_sets` sets that follow `first` in memory, across threads. `options_of(index)` gives
/// the options of a set. `visit(index, solve)` calls `solve()` for its result, and may catch its
/// errors. A callback sees the sets one after another, on one thread.
template <class Scalar, class OptionsOf, class Visit>
void diagonalize_batch(const MatrixStack<Scalar>& first, Index n_sets, int n_threads,
                       const OptionsOf& options_of, const Visit& visit,
                       const Callback<Matrix<Scalar>>& callback = {}) {
  const auto size = static_cast<double>(first.size);
  const double work = static_cast<double>(n_sets) *
                      (2e5 + 10 * static_cast<double>(first.count) * size * size * size);
  const int used = callback ? 1 : threads_for(work, n_threads);
  parallel_for(n_sets, used, [&](Index index, int /*worker*/) {
    MatrixOptions<Scalar> options = options_of(index);
    options.n_threads = static_cast<int>(std::max<Index>(n_threads / n_sets, 1));
    const MatrixStack<Scalar> stack{first.matrix(index * first.count), first.count, first.size};
    visit(index, [&] { return diagonalize(stack, options, callback); });
  });
}

}  // namespace jointdiag
