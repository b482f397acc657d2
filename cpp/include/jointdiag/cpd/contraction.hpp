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

  /// For a tensor of zeros and ones, which is converted a block at a time.
  Contraction(const std::uint8_t* flags, const Shape& shape, Index rank, int n_threads)
      : flags_(flags),
        halves_({nullptr, shape}, rank, n_threads),
        converted_(halves_.block_size(), halves_.n_threads()) {}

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
  void pass(const Matrix<Scalar>& chain, Index half, Matrix<Scalar>& result) {
    if (half == 0) result.resize(chain.rows(), halves_.size(0));
    Matrix<Scalar> total = halves_.template sum_over_blocks<Scalar>(
        chain.rows(), half * halves_.size(1),
        [&](Index first, Index count, Matrix<Scalar>& sum, Index share) {
          const auto block = read(first, count, share);
          if (half == 0) multiply_streamed(chain, block, some_columns(result, first, count));
          if (half == 1)
            multiply_streamed(some_columns(chain, first, count), block.transpose(), sum, true);
        });
    if (half == 1) result.swap(total);
  }

 private:
  View<const Scalar> read(Index first, Index count, Index share) {
    if (flags_ == nullptr) return halves_.columns(data_, first, count);
    const auto block = halves_.columns(&converted_(0, share), 0, count);
    const std::uint8_t* EIGEN_RESTRICT flags = flags_ + first * block.rows;
    Scalar* EIGEN_RESTRICT entries = block.data;
    for (Index i = 0, end = block.rows * count; i < end; ++i) entries[i] = flags[i];
    return block.read_only();
  }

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

  const Scalar* data_ = nullptr;
  const std::uint8_t* flags_ = nullptr;
  Halves<Scalar> halves_;
  Matrix<Scalar> converted_;
  Matrix<Scalar> conjugates_;  ///< Of the factors as last seen.
  std::array<Matrix<Scalar>, 2> chains_;
  std::array<Matrix<Scalar>, 2> partials_;
  std::array<bool, 2> valid_{};
};

}  // namespace jointdiag::cp
