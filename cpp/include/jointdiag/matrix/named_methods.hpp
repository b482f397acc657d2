#pragma once

#include "jointdiag/matrix/definite_route.hpp"

namespace jointdiag::matrix {

/// The generalized eigenvectors of the two dominant combinations.
template <class Scalar>
std::optional<Estimate<Scalar>> dominant_pencil(const MatrixSet<Scalar>& set) {
  if (set.count < 2) return std::nullopt;
  Random random;
  Matrix<Scalar> pair = combine(set, 2, set.count > 2 ? 1 : 0, random);
  // A dominant combination can be singular, where a generic one in their span is not.
  pair.col(0) += pair.col(1) * Real<Scalar>(0.37);
  return pencil_start(set.like(pair));
}

/// The reduction of the set, turned if a diagonal vanishes there: no pair rule could move it.
template <class Scalar>
Matrix<Scalar> sweep_start(const MatrixSet<Scalar>& set, bool orthogonal) {
  if (orthogonal) return principal_axes(set).vectors.adjoint();
  Matrix<Scalar> rows = preconditioner(set);
  const Vector<Real<Scalar>> energies = run_pass(set, rows, 0).diagonals.rowwise().squaredNorm();
  if (energies.minCoeff() > epsilon<Scalar>) return rows;
  Random random;
  return product(random_rotation<Scalar>(set.n, random), rows);
}

/// Whitens the mean of the set along its principal axes.
template <class Scalar>
Estimate<Scalar> principal_whitener(const MatrixSet<Scalar>& set, const double* weights) {
  Matrix<Scalar> mean = Matrix<Scalar>::Zero(set.n, set.n);
  for (Index k = 0; k < set.count; ++k)
    mean += set[k] * static_cast<Real<Scalar>>(1 / std::sqrt(weights[k]));
  auto [values, vectors] = hermitian_eigen(mean);
  for (Index j = 0; j < set.n; ++j) vectors.col(j) *= 1 / std::sqrt(values[j]);
  return Estimate<Scalar>::from_rows(vectors.adjoint());
}

/// Pham's criterion to full precision. Empty if a matrix is not definite, which `culprit` names.
template <class Scalar>
std::optional<Fit<Scalar>> solve_pham(const MatrixSet<Scalar>& set, const double* weights,
                                      std::optional<Estimate<Scalar>> start, Search<Scalar>& search,
                                      Index& culprit) {
  Random random;
  const auto sample = leading_sample(set);
  const bool cold = !start;
  if (cold) start = definite_start(set, random);
  if (!start) return std::nullopt;
  if (cold && sample.count < set.count) {
    if (auto rough = Likelihood(sample, weights).run(*start, Pace::rough(), search))
      start = rough->estimate;
  }
  Likelihood likelihood(set, weights);
  auto fit = likelihood.run(*start, {}, search);
  culprit = likelihood.culprit();
  if (!fit || !cold || search.n_iterations() < 25 || search.is_over()) return fit;
  // A slow search means a set far from the model, where the criterion has several minima. The
  // classic path gives a second opinion, so the result is never worse than that algorithm's.
  const double found = likelihood.criterion();
  Search<Scalar> aside = search.aside();
  auto other = likelihood.run(principal_whitener(set, weights), Pace::classic(), aside);
  if (!other) return fit;
  Search<Scalar> finishing = search.aside();
  other = likelihood.run(other->estimate, {}, finishing);
  if (!other || !other->converged || !(likelihood.criterion() < found - 1e-10)) return fit;
  search.record(other->estimate, other->moments.energy);
  return other;
}

/// Every named method but Pham's.
template <class Scalar>
Fit<Scalar> solve_named(const MatrixSet<Scalar>& set, MatrixMethod method, StepRule step,
                        const std::optional<Estimate<Scalar>>& init, Search<Scalar>& search) {
  if (method == MatrixMethod::gevd) {
    if (auto estimate = dominant_pencil(set)) return {std::move(*estimate), {}, true};
  }
  const Matrix<Scalar> start =
      init ? init->rows : sweep_start(set, method == MatrixMethod::orthogonal);
  if (method == MatrixMethod::gevd) return {Estimate<Scalar>::from_rows(start), {}, false};
  if (method != MatrixMethod::uwedge) return run_sweeps(method, step, set, start, search);
  SimultaneousPoint<Scalar> point(set, Estimate<Scalar>::from_rows(start));
  polish(set, point, search.negligible(0.01), 100, search);
  return std::move(point.fit);
}

}  // namespace jointdiag::matrix
