#pragma once

// Included first by every file of the compiled library, so that none compiles these again.
#include "jointdiag/linalg/decompositions.hpp"

#define JOINTDIAG_PRODUCTS(linkage, Scalar) \
  linkage template void detail::run_product(const detail::Product<Scalar>&);

#define JOINTDIAG_DECOMPOSITIONS(linkage, Scalar)                                            \
  linkage template HermitianEigen<Scalar> hermitian_eigen(const Matrix<Scalar>&);            \
  linkage template std::optional<GeneralEigen<Scalar>> general_eigen(const Matrix<Scalar>&); \
  linkage template Matrix<Scalar> solve(const Matrix<Scalar>&, const Matrix<Scalar>&);       \
  linkage template double log_abs_determinant(const Matrix<Scalar>&);                        \
  linkage template std::optional<Matrix<Scalar>> cholesky(const Matrix<Scalar>&);            \
  linkage template Matrix<Scalar> orthonormalize(const Matrix<Scalar>&);

namespace jointdiag {
JOINTDIAG_PRODUCTS(extern, float)
JOINTDIAG_PRODUCTS(extern, double)
JOINTDIAG_PRODUCTS(extern, std::complex<float>)
JOINTDIAG_PRODUCTS(extern, std::complex<double>)
JOINTDIAG_DECOMPOSITIONS(extern, double)
JOINTDIAG_DECOMPOSITIONS(extern, std::complex<double>)
}  // namespace jointdiag
