#pragma once

#include "instantiate/linalg.hpp"
#include "jointdiag/separation/moments.hpp"

#define JOINTDIAG_TRANSFORM(linkage, Scalar, Output)                                       \
  linkage template void transform(const Samples<Scalar>&, const Centring<Double<Scalar>>&, \
                                  const Matrix<Double<Scalar>>&, const View<Output>&, int);

#define JOINTDIAG_MOMENTS(linkage, Scalar)                                                   \
  linkage template Matrix<double> totals(const Samples<Scalar>&, double, int);               \
  linkage template Matrix<Double<Scalar>> scatter(const Samples<Scalar>&,                    \
                                                  const Centring<Double<Scalar>>&, int);     \
  linkage template void lagged_sums(const Samples<Scalar>&, const Centring<Double<Scalar>>&, \
                                    const std::vector<Index>&, Index, Double<Scalar>*, int); \
  linkage template void segment_covariances(                                                 \
      const Samples<Scalar>&, const Centring<Double<Scalar>>&, Index, Double<Scalar>*, int); \
  JOINTDIAG_TRANSFORM(linkage, Scalar, Single<Scalar>)                                       \
  JOINTDIAG_TRANSFORM(linkage, Scalar, Double<Scalar>)

#define JOINTDIAG_ALL_MOMENTS(linkage)            \
  JOINTDIAG_MOMENTS(linkage, float)               \
  JOINTDIAG_MOMENTS(linkage, double)              \
  JOINTDIAG_MOMENTS(linkage, std::complex<float>) \
  JOINTDIAG_MOMENTS(linkage, std::complex<double>)

namespace jointdiag::separation {
JOINTDIAG_ALL_MOMENTS(extern)
}  // namespace jointdiag::separation
