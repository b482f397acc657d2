#pragma once

#include "instantiate/linalg.hpp"
#include "jointdiag/two_sided/solve.hpp"

#define JOINTDIAG_TWO_SIDED(linkage, Scalar)                                                       \
  linkage template TwoSidedResult<Scalar> sweep_two_sided(                                         \
      const Matrix<Scalar>&, SidePair<Scalar>, const Control&, const Callback<SidePair<Scalar>>&); \
  linkage template TwoSidedResult<Scalar> solve_two_sided(                                         \
      const Matrix<Scalar>&, const TwoSidedOptions&, const Callback<SidePair<Scalar>>&);

namespace jointdiag {
JOINTDIAG_TWO_SIDED(extern, double)
JOINTDIAG_TWO_SIDED(extern, std::complex<double>)
}  // namespace jointdiag
