#pragma once

#include "jointdiag/cpd/halves.hpp"

// Passes that form the model entry by entry, one cached block at a time.
namespace jointdiag::cp {

/// Picks `value` or zero without a branch, which scattered gaps would defeat.
template <class Scalar>
Scalar if_observed(std::uint8_t observed, Scalar value) {
  return static_cast<Real<Scalar>>(observed) * value;
}

/// Forms blocks of sums of products of the two halves' Khatri-Rao matrices.
template <class Scalar>
class ModelBlocks {
 public:
  ModelBlocks(const Halves<Scalar>& halves, Index rank)
      : halves_(halves), rank_(rank), buffers_(halves.block_size(), halves.n_threads()) {}

  /// Adds a term, whose leading matrix must outlive this object.
  void add_term(const Matrix<Scalar>& leading, const Matrix<Scalar>& trailing) {
    leading_.push_back(&leading);
    trailing_.emplace_back(trailing.topRows(rank_).transpose());
  }

  View<Scalar> form(Index first, Index count, Index share) {
    const auto block = halves_.columns(&buffers_(0, share), 0, count);
    for (std::size_t term = 0; term < leading_.size(); ++term) {
      multiply(trailing_[term], view(*leading_[term]).block(0, first, rank_, count), block,
               term == 0 ? Update::assign : Update::add);
    }
    return block;
  }

 private:
  const Halves<Scalar>& halves_;
  Index rank_;
  Matrix<Scalar> buffers_;
  std::vector<const Matrix<Scalar>*> leading_;
  std::vector<Matrix<Scalar>> trailing_;
};

/// The squared distance from the model to a tensor. `compare(model, offset, size)` turns a block of
/// the model, which starts at that offset in the tensor, into its residual.
template <class Scalar, class Compare>
double distance_by_entries(const Halves<Scalar>& halves, const Factors<Scalar>& factors,
                           const Compare& compare) {
  std::array<Matrix<Scalar>, 2> chains;
  for (Index half = 0; half < 2; ++half) halves.chain(factors, factors.entries, half, chains[half]);
  ModelBlocks<Scalar> model(halves, factors.rank());
  model.add_term(chains[0], chains[1]);
  return halves.template sum_over_blocks<double>(
      1, 1, [&](Index first, Index count, Matrix<double>& sum, Index share) {
        Scalar* block = model.form(first, count, share).data;
        const Index size = count * halves.size(1);
        compare(block, first * halves.size(1), size);
        sum(0) += real_dot(block, block, size);
      })(0);
}

/// J^H J step, where J is the Jacobian of the observed entries of the model. Costs four passes.
template <class Scalar>
void observed_curvature(Halves<Scalar>& halves, const std::uint8_t* observed,
                        const Factors<Scalar>& factors, const Matrix<Scalar>& step,
                        Matrix<Scalar>& result) {
  const auto leading = halves.chain_polynomial(factors, step, 0, 1);
  const auto trailing = halves.chain_polynomial(factors, step, 1, 1);
  ModelBlocks<Scalar> change(halves, factors.rank());
  change.add_term(leading[0], trailing[1]);
  change.add_term(leading[1], trailing[0]);
  std::array<Matrix<Scalar>, 2> partials{Matrix<Scalar>(factors.height(), halves.size(0))};
  partials[1] = halves.template sum_over_blocks<Scalar>(
      factors.height(), halves.size(1),
      [&](Index first, Index count, Matrix<Scalar>& sum, Index share) {
        const auto block = change.form(first, count, share);
        const std::uint8_t* EIGEN_RESTRICT seen = observed + first * block.rows;
        Scalar* EIGEN_RESTRICT values = block.data;
        for (Index i = 0; i < block.rows * count; ++i) values[i] = if_observed(seen[i], values[i]);
        multiply_streamed(view(trailing[0]).conjugate(), block,
                          some_columns(partials[0], first, count));
        multiply_streamed(some_columns(leading[0], first, count).conjugate(), block.transpose(),
                          sum, true);
      });
  const Matrix<Scalar> conjugates = factors.entries.conjugate();
  for (Index mode = 0; mode < factors.order(); ++mode) {
    halves.finish(factors, conjugates, partials[halves.half_of(mode)], mode, result);
  }
}

}  // namespace jointdiag::cp
