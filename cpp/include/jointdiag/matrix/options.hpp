#pragma once

#include <optional>

#include "jointdiag/core/control.hpp"
#include "jointdiag/core/types.hpp"

namespace jointdiag {

/// The caller's matrices, one after another, each in row-major order.
template <class Scalar>
struct MatrixStack {
  const Scalar* data = nullptr;
  Index count = 0;
  Index size = 0;

  const Scalar* matrix(Index k) const { return data + k * size * size; }
};

enum class MatrixMethod {
  automatic,
  luj1d,
  aluja,
  a_cluja,
  g_cluja,
  c_cluja,
  gevd,
  uwedge,
  cjdi,
  jtjd,
  pham,
  orthogonal,
};

/// Whether the model is A D A^T or A D A^H. Real sets are symmetric.
enum class MatrixStructure { automatic, symmetric, hermitian };

/// The last, the likelihood with sensor noise, is only ever the automatic choice.
enum class Refinement { automatic, none, least_squares, likelihood, noisy_likelihood };

/// The line search of G-CLUJA and C-CLUJA: exact (3.84), or in closed form (3.86).
enum class StepRule { quintic, cubic };

/// The subspace in which to solve, for channels scaled by `matrix::channel_scales`. The set is
/// taken to have full rank there.
template <class Scalar>
struct Reduction {
  Matrix<Scalar> projection;  ///< A row per component.
  Matrix<Scalar> expansion;   ///< A right inverse of the projection.
};

template <class Scalar>
struct MatrixOptions : Control {
  MatrixMethod method = MatrixMethod::automatic;
  MatrixStructure structure = MatrixStructure::automatic;
  Refinement refinement = Refinement::automatic;
  StepRule step = StepRule::quintic;
  Vector<double> weights;  ///< One per matrix, or empty.
  Matrix<Scalar> init;     ///< A starting diagonalizer, or empty.
  std::optional<Reduction<Scalar>> reduction;
};

/// With `Status::rank_deficient` only the status is set.
template <class Scalar>
struct Diagonalization : Report {
  Matrix<Scalar> diagonalizer;
  Matrix<Scalar> mixing;     ///< Unit columns, in order of falling energy.
  Matrix<Scalar> diagonals;  ///< A row per matrix.
  MatrixStructure structure = MatrixStructure::symmetric;
  Refinement refinement = Refinement::none;  ///< The one that ran.
  double unexplained = 0;  ///< The share of the energy that does not have the structure.
  bool unique = true;      ///< False if the set cannot tell some components apart.
};

}  // namespace jointdiag
