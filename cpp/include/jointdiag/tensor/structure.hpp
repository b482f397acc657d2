#pragma once

#include "jointdiag/cpd/dense_tensor.hpp"

namespace jointdiag {

/// Which factors of T_k = D_k x1 A1 x2 A2 x3 A3 are tied. Mode products never conjugate.
enum class TensorStructure {
  general,    ///< A1, A2, A3
  indscal,    ///< A1, A1, A3
  hermitian,  ///< A, A, conj A
  symmetric,  ///< A, A, A
};

/// One matrix for each mode of a set but the first, which counts its members.
template <class Scalar>
using ModeMatrices = std::vector<Matrix<Scalar>>;

/// Whether a mode shares its factor with another.
constexpr bool is_tied(TensorStructure structure, int mode) {
  return structure != TensorStructure::general &&
         (structure != TensorStructure::indscal || mode < 2);
}

/// The first mode that shares its factor with this one.
constexpr int leader_of(TensorStructure structure, int mode) {
  return is_tied(structure, mode) ? 0 : mode;
}

constexpr bool is_conjugated(TensorStructure structure, int mode) {
  return structure == TensorStructure::hermitian && mode == 2;
}

/// Whether the tied modes of a set have one length.
inline bool fits_shape(TensorStructure structure, const Shape& shape) {
  if (structure == TensorStructure::general) return true;
  return shape.size() == 4 && shape[1] == shape[2] &&
         shape[3] == shape[1 + leader_of(structure, 2)];
}

/// Gives each tied mode its leader's matrix.
template <class Matrices>
void copy_leaders(TensorStructure structure, Matrices& matrices) {
  for (int mode = 1; mode < static_cast<int>(matrices.size()); ++mode) {
    if (is_conjugated(structure, mode)) {
      matrices[mode] = matrices[0].conjugate();
    } else if (leader_of(structure, mode) != mode) {
      matrices[mode] = matrices[0];
    }
  }
}

/// The orthogonal projection on the ties: each tied mode gets the mean of its group.
template <class Matrices>
void average_ties(TensorStructure structure, Matrices& matrices) {
  if (structure == TensorStructure::general) return;
  matrices[0] += matrices[1];
  if (structure == TensorStructure::hermitian) matrices[0] += matrices[2].conjugate();
  if (structure == TensorStructure::symmetric) matrices[0] += matrices[2];
  using T = Real<std::remove_reference_t<decltype(matrices[0](0, 0))>>;
  matrices[0] *= T(1) / (structure == TensorStructure::indscal ? 2 : 3);
  copy_leaders(structure, matrices);
}

}  // namespace jointdiag
