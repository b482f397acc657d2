#pragma once

#include "instantiate/linalg.hpp"
#include "jointdiag/separation/gaussianity.hpp"
#include "jointdiag/separation/refinement.hpp"
#include "jointdiag/separation/start.hpp"
#include "jointdiag/separation/untangle.hpp"

#define JOINTDIAG_SEPARATION(linkage, Scalar)                                                     \
  linkage template class Cells<Scalar>;                                                           \
  linkage template class Refinement<Scalar>;                                                      \
  linkage template Start<Scalar> non_gaussian_start(const Whitened<Scalar>&,                      \
                                                    const Matrix<Scalar>&, Effort, int);          \
  linkage template Matrix<Scalar> untangle(const Whitened<Scalar>&, Matrix<Scalar>, int);         \
  linkage template Matrix<double> score_sums(const Whitened<Scalar>&, const Matrix<Scalar>&,      \
                                             const std::vector<Score>&, Index, int);              \
  linkage template Vector<double> non_gaussianity(const Whitened<Scalar>&, const Matrix<Scalar>&, \
                                                  int);                                           \
  linkage template Matrix<double> power_products(const Whitened<Scalar>&, const Matrix<Scalar>&,  \
                                                 int);

namespace jointdiag::separation {
JOINTDIAG_SEPARATION(extern, double)
JOINTDIAG_SEPARATION(extern, std::complex<double>)
}  // namespace jointdiag::separation
