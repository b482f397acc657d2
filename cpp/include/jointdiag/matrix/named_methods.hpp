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

/// The principal axes of the set, unless a diagonal vanishes there: no pair rule could move it.
template <class Scalar>
Matrix<Scalar> sweep_start(const MatrixSet<Scalar>& set, bool orthogonal) {
  const Matrix<Scalar> rows = principal_rows(set, !orthogonal);
  if (orthogonal) return rows;
  const Vector<Real<Scalar>> energies = run_pass(set, rows, 0).diagonals.rowwise().squaredNorm();
  if (energies.minCoeff() > epsilon<Scalar>) return rows;
  Random random;
  return product(orthonormalize(random.normal<Scalar>(set.n, set.n)), rows);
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
    if (auto rough = Likelihood(sample, weights).run(*start, 3, 20, search))
      start = rough->estimate;
  }
  Likelihood likelihood(set, weights);
  auto fit = likelihood.run(*start, 0, std::numeric_limits<int>::max(), search);
  culprit = likelihood.culprit();
  return fit;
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
