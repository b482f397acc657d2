#pragma once

#include "instantiate/cpd.hpp"
#include "jointdiag/tensor/diagonalize.hpp"

#define JOINTDIAG_TENSOR(linkage, Scalar)                      \
  linkage template TensorResult<Scalar> diagonalize_tensors(   \
      const TensorView<Scalar>&, const TensorOptions<Scalar>&, \
      const Callback<ModeMatrices<Scalar>>&);

namespace jointdiag {
JOINTDIAG_TENSOR(extern, double)
JOINTDIAG_TENSOR(extern, std::complex<double>)
}  // namespace jointdiag
