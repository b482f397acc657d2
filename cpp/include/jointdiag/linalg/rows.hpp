#pragma once

#include <vector>

#include "jointdiag/core/types.hpp"

namespace jointdiag {

/// Scales each row to unit norm; a zero row stays zero.
template <class Scalar>
void normalize_rows(Matrix<Scalar>& matrix) {
  for (Index i = 0; i < matrix.rows(); ++i) {
    Real<Scalar> energy = 0;
    for (Index j = 0; j < matrix.cols(); ++j) energy += abs2(matrix(i, j));
    const Real<Scalar> scale = energy > 0 ? 1 / std::sqrt(energy) : 1;
    for (Index j = 0; j < matrix.cols(); ++j) matrix(i, j) *= scale;
  }
}

template <class Scalar>
Matrix<Scalar> take_rows(const Matrix<Scalar>& matrix, const std::vector<Index>& places) {
  Matrix<Scalar> rows(places.size(), matrix.cols());
  for (Index k = 0; k < rows.rows(); ++k) rows.row(k) = matrix.row(places[k]);
  return rows;
}

template <class Scalar>
void put_rows(const Matrix<Scalar>& rows, const std::vector<Index>& places,
              Matrix<Scalar>& matrix) {
  for (Index k = 0; k < rows.rows(); ++k) matrix.row(places[k]) = rows.row(k);
}

}  // namespace jointdiag
