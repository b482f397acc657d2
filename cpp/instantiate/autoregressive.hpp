#pragma once

#include "instantiate/linalg.hpp"

#include "jointdiag/autoregressive/fit.hpp"
#include "jointdiag/autoregressive/likelihood.hpp"

#define JOINTDIAG_AUTOREGRESSIVE(linkage, Scalar)                                                \
  linkage template Matrix<Scalar> lagged_products(const View<const Scalar>&, Index, Index, int); \
  linkage template double log_likelihood(const Statistics<Scalar>&, const Matrix<Scalar>&,       \
                                         const Matrix<Scalar>&);                                 \
  linkage template Fit<Scalar> fit(Statistics<Scalar>, const Options<Scalar>&,                   \
                                   const Callback<Matrix<Scalar>>&);

namespace jointdiag::autoregressive {
JOINTDIAG_AUTOREGRESSIVE(extern, double)
JOINTDIAG_AUTOREGRESSIVE(extern, std::complex<double>)
}  // namespace jointdiag::autoregressive
