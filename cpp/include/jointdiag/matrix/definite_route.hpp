#pragma once

#include "jointdiag/matrix/diagnosis.hpp"
#include "jointdiag/matrix/likelihood.hpp"

namespace jointdiag::matrix {

/// Whitens the mean and takes the eigenvectors of a random combination. Each matrix counts in
/// inverse proportion to its trace. Empty unless the traces and the mean are positive.
template <class Scalar>
std::optional<Estimate<Scalar>> definite_start(const MatrixSet<Scalar>& set, Random& random) {
  if (!set.may_be_definite()) return std::nullopt;
  Matrix<Scalar> weights(set.count, 2);
  for (Index k = 0; k < set.count; ++k) {
    const Real<Scalar> trace = std::real(set[k].trace());
    if (!(trace > 0)) return std::nullopt;
    weights(k, 0) = 1 / trace;
    weights(k, 1) = static_cast<Real<Scalar>>(random.uniform() - 0.5) / trace;
  }
  const Matrix<Scalar> combinations = product(set.columns(), weights);
  const auto pair = set.like(combinations);
  auto whitener = cholesky<Scalar>(pair[0]);
  if (!whitener) return std::nullopt;
  invert_in_place(*whitener);
  auto estimate = Estimate<Scalar>::from_rows(whitened_rows(*whitener, pair.matrices(1, 1)));
  if (!estimate.is_finite()) return std::nullopt;
  return estimate;
}

/// The median term of Pham's criterion, which is zero for a diagonal matrix whatever its size.
/// Infinite unless the matrices are definite.
template <class Scalar>
double typical_divergence(const MatrixSet<Scalar>& set, const Estimate<Scalar>& estimate) {
  const Matrix<Scalar> diagonals = run_pass(set, estimate.rows, 0).diagonals;
  std::vector<double> terms(set.count, -estimate.log_determinant);
  for (Index k = 0; k < set.count; ++k) {
    const auto factor = cholesky<Scalar>(set[k]);
    if (!factor) return infinity;
    for (Index i = 0; i < set.n; ++i)
      terms[k] += std::log(std::abs(diagonals(i, k)) / abs2((*factor)(i, i))) / 2;
  }
  const auto middle = terms.begin() + set.count / 2;
  std::nth_element(terms.begin(), middle, terms.end());
  return *middle;
}

/// How many matrices it takes to sort the components out.
template <class Scalar>
Index sample_size(const MatrixSet<Scalar>& set) {
  return std::max<Index>(12, 256 / set.n);
}

/// The matrices on which the first steps are taken.
template <class Scalar>
MatrixSet<Scalar> leading_sample(const MatrixSet<Scalar>& set) {
  const Index wanted = sample_size(set);
  return set.count >= 3 * wanted ? set.head(wanted) : set;
}

}  // namespace jointdiag::matrix
