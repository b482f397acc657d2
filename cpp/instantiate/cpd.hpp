#pragma once

#include "instantiate/two_sided.hpp"
#include "jointdiag/cpd/decompose.hpp"
#include "jointdiag/cpd/refine.hpp"

#define JOINTDIAG_CPD(linkage, Scalar)                                                   \
  linkage template CpResult<Scalar> cpd(const TensorView<Scalar>&, std::optional<Index>, \
                                        const CpOptions<Scalar>&,                        \
                                        const Callback<CpModel<Scalar>>&);               \
  linkage template Report refine_cp(const TensorView<Scalar>&, FactorList<Scalar>&,      \
                                    const std::vector<Tie>&, const Control&,             \
                                    const Callback<FactorList<Scalar>>&);                \
  linkage template Matrix<Scalar> mode_gram(const TensorView<Scalar>&, Index, int);      \
  linkage template Tensor<Scalar> mode_product(const TensorView<Scalar>&, Index,         \
                                               const View<const Scalar>&, int);          \
  linkage template std::vector<Vector<Scalar>> split_rank_one(const TensorView<Scalar>&);

namespace jointdiag {
JOINTDIAG_CPD(extern, double)
JOINTDIAG_CPD(extern, std::complex<double>)
}  // namespace jointdiag
