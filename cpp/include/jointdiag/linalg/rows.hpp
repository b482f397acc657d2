#pragma once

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

}  // namespace jointdiag
