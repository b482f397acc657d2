#pragma once

#include "jointdiag/cpd/unfolding.hpp"
#include "jointdiag/linalg/decompositions.hpp"

namespace jointdiag {

/// A vector per mode whose outer product is near the tensor, and equals one of rank one. All but
/// the last have unit norm.
template <class Scalar>
std::vector<Vector<Scalar>> split_rank_one(const TensorView<Scalar>& tensor) {
  std::vector<Vector<Scalar>> vectors;
  Matrix<Scalar> rest = tensor.entries();
  for (Index mode = 0; mode + 1 < tensor.order(); ++mode) {
    const Index length = tensor.shape[mode];
    const auto unfolded = row_major(rest.data(), length, rest.size() / length);
    vectors.emplace_back(hermitian_eigen(gram(unfolded)).vectors.col(0));
    rest = product(adjoint(vectors.back()), unfolded);
  }
  vectors.emplace_back(Eigen::Map<const Vector<Scalar>>(rest.data(), rest.size()));
  return vectors;
}

}  // namespace jointdiag
