#pragma once

#include "jointdiag/cpd/contraction.hpp"

namespace jointdiag::cp {

/// With missing entries, each row of a factor has its own normal matrix. Its entry (r, s) is the
/// mask contracted with the products of columns r and s of the other factors.
template <class Scalar>
class RowNormals {
 public:
  RowNormals(const Shape& shape, const std::uint8_t* observed, Index rank, int n_threads)
      : products_(shape, batch_size(rank)),
        contraction_(observed, shape, products_.rank(), n_threads),
        sums_(products_.entries) {
    for (Index s = 0; s < rank; ++s) {
      for (Index r = 0; r <= s; ++r) pairs_.emplace_back(r, s);
    }
  }

  /// Writes the matrices of all rows of a mode side by side, with padded heights.
  void compute(const Factors<Scalar>& factors, Index mode, Matrix<Scalar>& normals) {
    const Index rank = factors.rank();
    normals.setZero(factors.height(), rank * factors.length(mode));
    const auto n_pairs = static_cast<Index>(pairs_.size());
    for (Index first = 0; first < n_pairs; first += products_.rank()) {
      const Index count = std::min(products_.rank(), n_pairs - first);
      for (Index i = 0; i < factors.entries.cols(); ++i) {
        for (Index k = 0; k < count; ++k) {
          const auto [r, s] = pairs_[first + k];
          products_.entries(k, i) = factors.entries(r, i) * conjugate(factors.entries(s, i));
        }
      }
      contraction_.contract(products_, mode, sums_);
      for (Index i = 0; i < factors.length(mode); ++i) {
        for (Index k = 0; k < count; ++k) {
          const auto [r, s] = pairs_[first + k];
          normals(r, i * rank + s) = sums_(k, factors.offset(mode) + i);
          normals(s, i * rank + r) = conjugate(normals(r, i * rank + s));
        }
      }
    }
  }

 private:
  /// Pairs go in batches of even size, which bounds the memory of their contractions.
  static Index batch_size(Index rank) {
    constexpr Index largest = 36;
    const Index n_pairs = rank * (rank + 1) / 2;
    const Index n_batches = (n_pairs + largest - 1) / largest;
    return (n_pairs + n_batches - 1) / n_batches;
  }

  Factors<Scalar> products_;
  Contraction<Scalar> contraction_;
  Matrix<Scalar> sums_;
  std::vector<std::pair<Index, Index>> pairs_;
};

}  // namespace jointdiag::cp
