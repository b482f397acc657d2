#pragma once

#include <array>

#include "jointdiag/linalg/decompositions.hpp"

namespace jointdiag {

/// B1 and B2, which make each B1 S_k B2^T diagonal.
template <class Scalar>
using SidePair = std::array<Matrix<Scalar>, 2>;

/// Diagonalizes two combinations of the square slices [S_1 ... S_K] exactly, by a generalized
/// eigendecomposition. `weights` is K x 2. A singular pencil gives identities.
template <class Scalar>
SidePair<Scalar> diagonalize_pencil(const Matrix<Scalar>& slices, const Matrix<Scalar>& weights) {
  const Index n = slices.rows();
  Matrix<Scalar> pencil(n, 2 * n);
  multiply(column_major(slices.data(), n * n, weights.rows()), weights,
           column_major(pencil.data(), n * n, Index{2}));
  const Matrix<Scalar> base = pencil.leftCols(n);
  if (const auto eigen = general_eigen<Scalar>(solve<Scalar>(base, pencil.rightCols(n)))) {
    Matrix<Scalar> left = inverse<Scalar>(product(base, eigen->vectors));
    if (std::isfinite(left.squaredNorm())) return {std::move(left), eigen->vectors.transpose()};
  }
  return {Matrix<Scalar>::Identity(n, n), Matrix<Scalar>::Identity(n, n)};
}

}  // namespace jointdiag
