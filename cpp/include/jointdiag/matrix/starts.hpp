#pragma once

#include "jointdiag/core/random.hpp"
#include "jointdiag/linalg/decompositions.hpp"
#include "jointdiag/matrix/estimate.hpp"

namespace jointdiag::matrix {

/// `number` orthonormal combinations of the matrices, a column each. They are random, so that
/// every component shows in them; each round of subspace iteration tilts them to the dominant ones.
template <class Scalar>
Matrix<Scalar> combine(const MatrixSet<Scalar>& set, Index number, int n_rounds, Random& random) {
  Matrix<Scalar> weights(set.count, std::min(number, set.count));
  for (Index at = 0; at < weights.size(); ++at) {
    weights(at) = static_cast<Real<Scalar>>(random.uniform() - 0.5);
  }
  for (int round = 0;; ++round) {
    Matrix<Scalar> combinations = product(set.columns(), orthonormalize(weights));
    if (round == n_rounds) return combinations;
    multiply(set.columns().adjoint(), combinations, weights);
    set.restrict_to_field(weights);
  }
}

/// The left singular vectors of [M_1 ... M_K], and the squares of its singular values.
template <class Scalar>
HermitianEigen<Scalar> principal_axes(const MatrixSet<Scalar>& set) {
  return hermitian_eigen(gram(set.matrices(0, set.count)));
}

/// The rows nearest to the identity that even out the spectrum of the set. The axes themselves
/// would be a saddle point of small sets.
template <class Scalar>
Matrix<Scalar> preconditioner(const MatrixSet<Scalar>& set) {
  const auto [values, vectors] = principal_axes(set);
  Matrix<Scalar> scaled = vectors;
  for (Index j = 0; j < set.n; ++j) {
    scaled.col(j) *= 1 / std::sqrt(std::sqrt(std::max(values[j], epsilon<Scalar> * values[0])));
  }
  return product(scaled, adjoint(vectors));
}

/// Orthonormal rows that diagonalize one matrix: its eigenvectors, or Takagi's vectors.
template <class Scalar>
Matrix<Scalar> spectral_rows(const MatrixSet<Scalar>& set, const Matrix<Scalar>& matrix) {
  if constexpr (is_complex<Scalar>) {
    if (!set.hermitian) {
      const Index n = set.n;
      Matrix<Real<Scalar>> embedded(2 * n, 2 * n);
      embedded << matrix.real(), matrix.imag(), matrix.imag(), -matrix.real();
      const auto vectors = hermitian_eigen(embedded).vectors;
      Matrix<Scalar> rows(n, n);
      for (Index i = 0; i < n; ++i) {
        for (Index j = 0; j < n; ++j) rows(i, j) = {vectors(j, i), -vectors(n + j, i)};
      }
      return rows;
    }
  }
  return hermitian_eigen(matrix).vectors.adjoint();
}

/// The generalized eigenvectors of a matrix against a definite one, given the latter's whitener.
template <class Scalar>
Matrix<Scalar> whitened_rows(const Matrix<Scalar>& whitener, View<const Scalar> matrix) {
  const auto eigen = hermitian_eigen(product(product(whitener, matrix), adjoint(whitener)));
  return product(adjoint(eigen.vectors), whitener);
}

/// Conjugate eigenvalues of a Hermitian pencil give two isotropic vectors; their sum and
/// difference diagonalize its first matrix instead.
template <class Scalar>
void mix_isotropic_pairs(GeneralEigen<Scalar>& eigen, View<const Scalar> first) {
  const Index n = first.rows;
  const auto mate = [&](Index i) {
    Index nearest = 0;
    (eigen.values.array() - conjugate(eigen.values[i])).abs2().minCoeff(&nearest);
    return nearest;
  };
  for (Index i = 0; i < n; ++i) {
    const Index j = mate(i);
    if (j <= i || mate(j) != i) continue;
    const Scalar link = eigen.vectors.col(i).dot(product(first, eigen.vectors.col(j)).col(0));
    if (link == Scalar(0)) continue;
    const Vector<Scalar> turned = eigen.vectors.col(j) * (conjugate(link) / std::abs(link));
    eigen.vectors.col(j) = eigen.vectors.col(i) - turned;
    eigen.vectors.col(i) += turned;
  }
}

/// The generalized eigenvectors of the first two matrices; empty if that pencil is singular.
template <class Scalar>
std::optional<Estimate<Scalar>> pencil_start(const MatrixSet<Scalar>& set) {
  Matrix<Scalar> inverted = set[0];
  invert_in_place(inverted);
  auto eigen = general_eigen(product(inverted, set[1]));
  if (!eigen) return std::nullopt;
  if constexpr (is_complex<Scalar>) {
    if (set.hermitian) mix_isotropic_pairs(*eigen, set.matrices(0, 1));
    if (set.hermitian) eigen->vectors = eigen->vectors.conjugate();
  }
  auto estimate = Estimate<Scalar>::from_rows(eigen->vectors.transpose());
  if (!estimate.is_finite()) return std::nullopt;
  return estimate;
}

}  // namespace jointdiag::matrix
