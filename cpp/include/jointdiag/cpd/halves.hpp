#pragma once

#include <array>

#include "jointdiag/cpd/factors.hpp"
#include "jointdiag/cpd/unfolding.hpp"

namespace jointdiag::cp {

/// A tensor as a matrix, in place: its leading modes (half 0) index the columns and the others
/// (half 1) the rows. One product with each half then serves all modes, at any order.
template <class Scalar>
class Halves {
 public:
  Halves(const TensorView<Scalar>& tensor, Index rank, int n_threads)
      : shape_(tensor.shape), n_threads_(threads_for_pass(tensor, rank + 2, n_threads)) {
    const auto spread = [&](Index split) {
      return count_entries(shape_, 0, split) + count_entries(shape_, split, order_of(shape_));
    };
    for (Index split = 2; split < tensor.order(); ++split) {
      if (spread(split) <= spread(split_)) split_ = split;
    }
    sizes_ = {count_entries(shape_, 0, split_), count_entries(shape_, split_, tensor.order())};
    const Index cached = block_parts / (sizes_[1] * n_parts<Scalar>);
    block_cols_ = std::max<Index>(cached / 12 * 12, 24);
  }

  Index half_of(Index mode) const { return mode < split_ ? 0 : 1; }
  Index first_mode(Index half) const { return half == 0 ? 0 : split_; }
  Index end_mode(Index half) const { return half == 0 ? split_ : order_of(shape_); }
  Index size(Index half) const { return sizes_[half]; }
  Index block_size() const { return std::min(block_cols_, sizes_[0]) * sizes_[1]; }
  int n_threads() const { return n_threads_; }

  /// Some columns of the matrix that starts at `data`.
  template <class Entry>
  View<Entry> columns(Entry* data, Index first, Index count) const {
    return column_major(data + first * sizes_[1], sizes_[1], count);
  }

  /// The sum of what `add(first, count, sum, share)` adds for each block of columns that fits the
  /// cache. Calls that overlap in time have different shares, below `n_threads()`.
  template <class Sum, class Add>
  Matrix<Sum> sum_over_blocks(Index rows, Index cols, const Add& add) const {
    const Index n_blocks = (sizes_[0] + block_cols_ - 1) / block_cols_;
    return parallel_sum<Sum>(n_blocks, n_threads_, rows, cols,
                             [&](Index block, Matrix<Sum>& sum, Index share) {
                               const Index first = block * block_cols_;
                               add(first, std::min(block_cols_, sizes_[0] - first), sum, share);
                             });
  }

  /// The Khatri-Rao product of one half of `entries`, which has the layout of the factors.
  void chain(const Factors<Scalar>& layout, const Matrix<Scalar>& entries, Index half,
             Matrix<Scalar>& result, Index skip = -1) const {
    const auto part = [&](Index mode) { return layout.part(entries, mode); };
    khatri_rao(layout, first_mode(half), end_mode(half), skip, part, result);
  }

  /// The coefficients, up to the power `degree` of t, of the Khatri-Rao product of one half of
  /// `factors + t step`.
  std::vector<Matrix<Scalar>> chain_polynomial(const Factors<Scalar>& factors,
                                               const Matrix<Scalar>& step, Index half,
                                               Index degree) const {
    const Index height = factors.height();
    std::vector<Matrix<Scalar>> terms(degree + 1);
    for (auto& term : terms) term.setZero(height, sizes_[half]);
    std::fill_n(terms[0].data(), height, Scalar(1));
    Matrix<Scalar> raised(height, sizes_[half]);
    Index n_columns = 1;
    for (Index mode = first_mode(half); mode < end_mode(half); ++mode) {
      const Index n_entries = height * n_columns * shape_[mode];
      for (Index power = degree; power >= 0; --power) {
        extend_khatri_rao(terms[power].data(), n_columns, factors.part(factors.entries, mode));
        if (power == 0) break;
        std::copy_n(terms[power - 1].data(), height * n_columns, raised.data());
        extend_khatri_rao(raised.data(), n_columns, factors.part(step, mode));
        add_scaled(terms[power].data(), raised.data(), 1, n_entries);
      }
      n_columns *= shape_[mode];
    }
    return terms;
  }

  /// Contracts `partial`, the tensor already contracted with the other half, with the rest of this
  /// mode's half of `conjugates`, and writes that mode of `result`.
  void finish(const Factors<Scalar>& layout, const Matrix<Scalar>& conjugates,
              const Matrix<Scalar>& partial, Index mode, Matrix<Scalar>& result) {
    using P = Pack<Scalar>;
    const Index half = half_of(mode);
    Matrix<Scalar>& others = others_[half];
    chain(layout, conjugates, half, others, mode);
    const Index height = layout.height();
    const Index n_entries = height * shape_[mode];
    const Index after = count_entries(shape_, mode + 1, end_mode(half));
    Scalar* const sums = layout.part(result, mode).data;
    std::fill_n(sums, n_entries, Scalar(0));
    const Scalar* slab = partial.data();
    for (Index first = 0; first < others.cols(); first += after, slab += after * n_entries) {
      for (Index a = 0; a < after; ++a) {
        for (Index p = 0; p < height; p += P::width) {
          const P weight = P::load(&others(p, first + a));
          const Scalar* source = slab + a * height + p;
          for (Index at = p; at < n_entries; at += height, source += after * height) {
            multiply_add(P::load(source), weight, P::load(sums + at)).store(sums + at);
          }
        }
      }
    }
  }

 private:
  static constexpr Index block_parts = 4096;  // Real numbers that fit the first-level cache.
  Shape shape_;
  int n_threads_;
  Index split_ = 1;
  std::array<Index, 2> sizes_{};
  Index block_cols_;
  std::array<Matrix<Scalar>, 2> others_;
};

template <class Dense>
auto some_columns(Dense& matrix, Index first, Index count) {
  return view(matrix).block(0, first, matrix.rows(), count);
}

}  // namespace jointdiag::cp
