#pragma once

#include "instantiate/linalg.hpp"
#include "instantiate/separation.hpp"
#include "jointdiag/matrix/diagonalize.hpp"

#define JOINTDIAG_MATRIX(linkage, Scalar)                                                         \
  linkage template Diagonalization<Scalar> diagonalize(                                           \
      const MatrixStack<Scalar>&, const MatrixOptions<Scalar>&, const Callback<Matrix<Scalar>>&); \
  linkage template Vector<double> matrix::channel_scales(const MatrixStack<Scalar>&,              \
                                                         const Vector<double>&, bool);

#define JOINTDIAG_SWEEPS(linkage, Scalar)                                              \
  linkage template matrix::Fit<Scalar> matrix::run_sweeps(                             \
      MatrixMethod, StepRule, const matrix::MatrixSet<Scalar>&, const Matrix<Scalar>&, \
      matrix::Search<Scalar>&);                                                        \
  linkage template Matrix<Scalar> matrix::sweep_once(const matrix::MatrixSet<Scalar>&, \
                                                     const Matrix<Scalar>&);

namespace jointdiag {
JOINTDIAG_MATRIX(extern, double)
JOINTDIAG_MATRIX(extern, std::complex<double>)
JOINTDIAG_SWEEPS(extern, double)
JOINTDIAG_SWEEPS(extern, std::complex<double>)
}  // namespace jointdiag
