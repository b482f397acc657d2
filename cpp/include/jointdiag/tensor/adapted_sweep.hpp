#pragma once

#include <array>

#include "jointdiag/linalg/decompositions.hpp"
#include "jointdiag/tensor/transform.hpp"

namespace jointdiag::sets {

/// One sweep of T-ALUJA-A on a set R of shape (K, N, N, N), which is only read.
///
/// The shears of pivot j depend on R through its three fibres (:, j, j), (j, :, j) and (j, j, :)
/// alone. So the sweep gathers its shears in one matrix per mode and computes just those fibres,
/// by matrix products, where updating every slice would pass over R once per pivot.
template <class Scalar>
class AdaptedSweep {
 public:
  AdaptedSweep(const TensorView<Scalar>& set, TensorStructure structure, int n_threads)
      : set_(set),
        structure_(structure),
        n_threads_(n_threads),
        n_(set.shape[1]),
        block_(n_ < 32 ? 4 : 8),
        shears_(3, Matrix<Scalar>::Identity(n_, n_ + block_)),
        leaks_(3, Matrix<Scalar>(n_, 1)),
        diagonal_(set.shape[0]) {}

  /// Algorithm 6: all targets above their pivot, then all targets below it.
  void in_thesis_order() {
    // Only later pivots change a row here, so each pivot still finds its fibres in R.
    for (Index pivot = 1; pivot < n_; ++pivot) {
      shear({fibres_of(set_, 0, pivot), fibres_of(set_, 1, pivot), fibres_of(set_, 2, pivot)},
            pivot, 0, pivot);
    }
    by_blocks(false);
  }

  /// Each pivot in turn, with all its targets.
  void by_pivots() { by_blocks(true); }

  /// Each mode in turn, with all its pivots at once. Reliable only without ties.
  void by_fibres() {
    Tensor<Scalar> updated;
    for (int mode = 0; mode < 3; ++mode) {
      const TensorView<Scalar> set = mode == 0 ? set_ : updated.view();
      Matrix<Scalar> mixing = Matrix<Scalar>::Identity(n_, n_);
      for (Index pivot = 0; pivot < n_; ++pivot) {
        const auto fibres = fibres_of(set, mode, pivot);
        for (Index k = 0; k < fibres.cols; ++k) diagonal_(k) = fibres(pivot, k);
        const auto energy = diagonal_.squaredNorm();
        for (Index i = 0; i < n_; ++i) {
          if (i == pivot || !(energy > 0)) continue;
          mixing(i, pivot) = along_diagonal(fibres, i) / energy;
          largest_ = std::max(largest_, abs2(mixing(i, pivot)));
        }
      }
      shears_[mode] = inverse(mixing);
      if (mode < 2) updated = mode_product(set, mode + 1, rows_of(mode, 0, n_), n_threads_);
    }
  }

  /// The product of the shears of a mode.
  View<const Scalar> shears(int mode) const { return rows_of(mode, 0, n_); }
  double largest_step() const { return std::sqrt(largest_); }

 private:
  using Fibres = View<const Scalar>;  ///< N x K.

  Fibres fibres_of(const TensorView<Scalar>& set, int mode, Index pivot) const {
    const Index stride = count_entries(set.shape, mode + 2, 4);
    const Index start = pivot * (n_ * n_ + n_ + 1 - stride);
    return {set.data + start, n_, set.shape[0], stride, n_ * n_ * n_, false};
  }

  View<const Scalar> rows_of(int mode, Index first, Index count) const {
    return view(shears_[mode]).block(first, 0, count, n_);
  }

  Scalar along_diagonal(const Fibres& fibres, Index i) const {
    Scalar sum = 0;
    for (Index k = 0; k < fibres.cols; ++k) sum += conjugate(diagonal_(k)) * fibres(i, k);
    return sum;
  }

  /// Thesis (4.41), (4.45), (4.49), for the targets from `first` up to `end`.
  /// The fibres have had the shears of the two other modes, but not those of their own.
  void shear(const std::array<Fibres, 3>& fibres, Index pivot, Index first, Index end) {
    diagonal_.setZero();
    for (Index k = 0; k < diagonal_.size(); ++k) {
      for (Index i = 0; i < n_; ++i) diagonal_(k) += shears_[0](pivot, i) * fibres[0](i, k);
    }
    const auto energy = diagonal_.squaredNorm();
    if (!(energy > 0)) return;  // A zero pivot can cancel nothing.
    for (int mode = 0; mode < 3; ++mode) {
      Matrix<Scalar>& leak = leaks_[mode];
      leak.setZero();
      for (Index i = 0; i < n_; ++i) {
        const Scalar weight = along_diagonal(fibres[mode], i) / energy;
        for (Index row = first; row < end; ++row) leak(row) += shears_[mode](row, i) * weight;
      }
      leak(pivot) = 0;
    }
    average_ties(structure_, leaks_);
    for (int mode = 0; mode < 3; ++mode) {
      const Matrix<Scalar>& leak = leaks_[mode];
      for (Index row = first; row < end; ++row) largest_ = std::max(largest_, abs2(leak(row)));
      for (Index i = 0; i < shears_[mode].cols(); ++i) {
        const Scalar entry = shears_[mode](pivot, i);
        for (Index row = first; row < end; ++row) shears_[mode](row, i) -= leak(row) * entry;
      }
    }
  }

  /// When its turn comes, a pivot's row is a mix of the rows that its block began with. The spare
  /// columns of the shears follow that mix, so R is contracted once per block.
  void by_blocks(bool all_targets) {
    const Index count = set_.shape[0];
    ModeMatrices<Scalar> fibres(3, Matrix<Scalar>(n_ * count, 1));
    const auto window = [&](int mode) {
      return column_major<const Scalar>(fibres[mode].data(), n_, count);
    };
    ModeMatrices<Scalar> contracted(3);
    for (Index first = 0; first < n_; first += block_) {
      const Index size = std::min(block_, n_ - first);
      contract_with_block(first, size, contracted);
      for (auto& shears : shears_) shears.block(first, n_, size, block_).setIdentity();
      Matrix<Scalar> mix(size * size, 1);
      for (Index pivot = first; pivot < first + size; ++pivot) {
        for (int mode = 0; mode < 3; ++mode) {
          const auto& slow = shears_[mode == 0 ? 1 : 0];
          const auto& fast = shears_[mode == 2 ? 1 : 2];
          for (Index i = 0; i < mix.size(); ++i) {
            mix(i) = slow(pivot, n_ + i / size) * fast(pivot, n_ + i % size);
          }
          multiply(contracted[mode], mix, fibres[mode]);
        }
        shear({window(0), window(1), window(2)}, pivot, all_targets ? 0 : pivot + 1, n_);
      }
    }
  }

  /// For each mode, R times the block's rows in both others: a column of N x K fibres for each
  /// pair of rows.
  void contract_with_block(Index first, Index size, ModeMatrices<Scalar>& contracted) const {
    for (auto& columns : contracted) columns.resize(n_ * set_.shape[0], size * size);
    const auto contract = [&](const TensorView<Scalar>& part, Index member, int n_threads) {
      const auto times = [&](const TensorView<Scalar>& tensor, int mode) {
        return mode_product(tensor, mode + 1, rows_of(mode, first, size), n_threads);
      };
      const Tensor<Scalar> third = times(part, 2);
      gather(times(third.view(), 1), 0, member, contracted[0]);
      gather(times(third.view(), 0), 1, member, contracted[1]);
      gather(times(times(part, 0).view(), 1), 2, member, contracted[2]);
    };
    for_groups(set_, 2 * size, n_threads_, contract);
  }

  /// Copies the fibres of a mode into `columns`, from the rows of `member` on.
  void gather(const Tensor<Scalar>& part, int mode, Index member, Matrix<Scalar>& columns) const {
    const Index before = count_entries(part.shape, 1, mode + 1);
    const Index after = count_entries(part.shape, mode + 2, 4);
    const Scalar* slab = part.entries.data();
    for (Index k = member; k < member + part.shape[0]; ++k) {
      for (Index b = 0; b < before; ++b, slab += n_ * after) {
        for (Index a = 0; a < after; ++a) {
          Scalar* const fibre = &columns(k * n_, b * after + a);
          for (Index i = 0; i < n_; ++i) fibre[i] = slab[i * after + a];
        }
      }
    }
  }

  TensorView<Scalar> set_;
  TensorStructure structure_;
  int n_threads_;
  Index n_;
  Index block_;
  ModeMatrices<Scalar> shears_;
  ModeMatrices<Scalar> leaks_;
  Vector<Scalar> diagonal_;
  Real<Scalar> largest_ = 0;  ///< Squared.
};

}  // namespace jointdiag::sets
