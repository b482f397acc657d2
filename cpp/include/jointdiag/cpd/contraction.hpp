#pragma once

#include "jointdiag/cpd/halves.hpp"

namespace jointdiag::cp {

/// Contracts a tensor with the conjugated factors of all modes but one. It keeps the product with
/// each half until a factor of that half changes, so that a sweep or a gradient costs two passes.
template <class Scalar>
class Contraction {
 public:
  Contraction(const TensorView<Scalar>& tensor, Index rank, int n_threads)
      : data_(tensor.data), halves_(tensor, rank, n_threads) {}

  Halves<Scalar>& halves() { return halves_; }

  /// To be called when the tensor has changed.
  void forget() { valid_ = {false, false}; }

  /// Writes one mode of `result`, which has the layout of the factors.
  void contract(const Factors<Scalar>& factors, Index mode, Matrix<Scalar>& result) {
    const Matrix<Scalar>& sums = partial(factors, halves_.half_of(mode));
    halves_.finish(factors, conjugates_, sums, mode, result);
  }

  /// The tensor contracted with the other half: a column for each index of this one.
  const Matrix<Scalar>& partial(const Factors<Scalar>& factors, Index half) {
    follow(factors);
    if (!valid_[half]) {
      halves_.chain(factors, conjugates_, 1 - half, chains_[1 - half]);
      pass(chains_[1 - half], half, partials_[half]);
      valid_[half] = true;
    }
    return partials_[half];
  }

  /// A mode whose contraction costs no pass, if there is one.
  Index cheapest_mode(const Factors<Scalar>& factors) {
    follow(factors);
    return valid_[1] ? factors.order() - 1 : 0;
  }

  /// `chain`, which has a column for each index of the other half, times the tensor.
  void pass(const Matrix<Scalar>& chain, Index half, Matrix<Scalar>& result) const {
    const Index height = chain.rows();
    if (half == 1) {
      result = halves_.template sum_over_blocks<Scalar>(
          height, halves_.size(1), [&](Index first, Index count, Matrix<Scalar>& sum, Index) {
            multiply_streamed(some_columns(chain, first, count),
                              halves_.columns(data_, first, count).transpose(), sum, true);
          });
      return;
    }
    result.resize(height, halves_.size(0));
    const Index n_shares = std::min<Index>(halves_.n_threads(), result.cols());
    parallel_for(n_shares, halves_.n_threads(), [&](Index share, int) {
      const Index first = share * result.cols() / n_shares;
      const Index count = (share + 1) * result.cols() / n_shares - first;
      multiply_streamed(chain, halves_.columns(data_, first, count),
                        some_columns(result, first, count));
    });
  }

 private:
  void follow(const Factors<Scalar>& factors) {
    if (conjugates_.size() == 0) conjugates_.setZero(factors.height(), factors.entries.cols());
    for (Index half = 0; half < 2; ++half) {
      const Index first = factors.height() * factors.offset(halves_.first_mode(half));
      const Index end = factors.height() * factors.offset(halves_.end_mode(half));
      const Scalar* now = factors.entries.data();
      Scalar* kept = conjugates_.data();
      const auto same = [](Scalar a, Scalar b) { return conjugate(a) == b; };
      if (std::equal(now + first, now + end, kept + first, same)) continue;
      std::transform(now + first, now + end, kept + first, [](Scalar a) { return conjugate(a); });
      valid_[1 - half] = false;
    }
  }

  const Scalar* data_;
  Halves<Scalar> halves_;
  Matrix<Scalar> conjugates_;  ///< Of the factors as last seen.
  std::array<Matrix<Scalar>, 2> chains_;
  std::array<Matrix<Scalar>, 2> partials_;
  std::array<bool, 2> valid_{};
};

}  // namespace jointdiag::cp
