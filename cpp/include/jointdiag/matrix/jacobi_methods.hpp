#pragma once

#include "jointdiag/matrix/rules/comparators.hpp"
#include "jointdiag/matrix/rules/coupled.hpp"
#include "jointdiag/matrix/rules/decoupled.hpp"

namespace jointdiag::matrix {

/// Runs the sweeps of a Jacobi-like method.
template <class Scalar>
Fit<Scalar> run_sweeps(MatrixMethod method, StepRule step, const MatrixSet<Scalar>& set,
                       const Matrix<Scalar>& start, Search<Scalar>& search) {
  switch (method) {
    case MatrixMethod::luj1d:
      return run_sweeps(Luj1dRule(), set, start, search);
    case MatrixMethod::aluja:
      return run_sweeps(AlujaRule(), set, start, search);
    case MatrixMethod::a_cluja:
      return run_sweeps(AClujaRule(), set, start, search);
    case MatrixMethod::g_cluja:
      return run_sweeps(GClujaRule{{}, step}, set, start, search);
    case MatrixMethod::cjdi:
      return run_sweeps(CjdiRule(), set, start, search);
    case MatrixMethod::jtjd:
      return run_sweeps(JtjdRule(), set, start, search);
    case MatrixMethod::orthogonal:
      return run_sweeps(OrthogonalRule(), set, start, search);
    default:
      return run_sweeps(CClujaRule{{}, step}, set, start, search);
  }
}

/// The rows after one sweep of C-CLUJA.
template <class Scalar>
Matrix<Scalar> sweep_once(const MatrixSet<Scalar>& set, const Matrix<Scalar>& rows) {
  return with_symmetry(set, [&](auto symmetry) {
    SweepState<Scalar, decltype(symmetry)> state(set, rows, true);
    state.advance(CClujaRule());
    return state.rows();
  });
}

}  // namespace jointdiag::matrix
