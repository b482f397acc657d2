#pragma once

#include "jointdiag/core/parallel.hpp"
#include "jointdiag/cpd/dense_tensor.hpp"
#include "jointdiag/linalg/streamed_product.hpp"

// Products with one mode of a tensor, which is read in place.
namespace jointdiag {

/// The matrix whose columns are the fibres of one mode, as strided panels of its columns.
/// Tensors that differ only in the length of that mode are cut alike.
template <class Scalar>
class Unfolding {
 public:
  Unfolding(Scalar* data, const Shape& shape, Index mode) {
    const Index rows = shape[mode];
    const Index before = count_entries(shape, 0, mode);
    const Index after = count_entries(shape, mode + 1, order_of(shape));
    // Slabs of a few columns would spend their time in calls, so those are cut the other way.
    if (after < 6 && before > after) {
      slab_ = {data, rows, before, after, rows * after, false};
      n_slabs_ = after;
      slab_stride_ = 1;
    } else {
      slab_ = row_major(data, rows, after);
      n_slabs_ = before;
      slab_stride_ = rows * after;
    }
    per_slab_ = (slab_.cols + panel_cols - 1) / panel_cols;
  }

  Index n_panels() const { return n_slabs_ * per_slab_; }

  View<Scalar> panel(Index index) const {
    const Index first = index % per_slab_ * panel_cols;
    View<Scalar> part = slab_.block(0, first, slab_.rows, std::min(panel_cols, slab_.cols - first));
    part.data += index / per_slab_ * slab_stride_;
    return part;
  }

 private:
  static constexpr Index panel_cols = 1536;
  View<Scalar> slab_;
  Index n_slabs_;
  Index slab_stride_;
  Index per_slab_;
};

/// The sum of what `add(task, sum, share)` adds over all tasks. Each thread takes a fixed share of
/// them, so that a call repeats to the last bit.
template <class Scalar, class Add>
Matrix<Scalar> parallel_sum(Index n_tasks, int n_threads, Index rows, Index cols, const Add& add) {
  const Index n_shares = std::clamp<Index>(n_tasks, 1, n_threads);
  std::vector<Matrix<Scalar>> sums(n_shares);
  parallel_for(n_shares, n_threads, [&](Index share, int) {
    sums[share].setZero(rows, cols);
    const Index end = (share + 1) * n_tasks / n_shares;
    for (Index task = share * n_tasks / n_shares; task < end; ++task) {
      if (task % 16 == 15) check_interrupt();
      add(task, sums[share], share);
    }
  });
  for (Index share = 1; share < n_shares; ++share) sums[0] += sums[share];
  return std::move(sums[0]);
}

/// How many threads a pass over a tensor repays, at `work` multiply-adds per entry.
template <class Scalar>
int threads_for_pass(const TensorView<Scalar>& tensor, Index work, int available) {
  constexpr double per_multiply_add = n_parts<Scalar> * n_parts<Scalar>;
  return threads_for(per_multiply_add * static_cast<double>(tensor.size() * work), available);
}

/// M M^H, where M is the unfolding of a mode.
template <class Scalar>
Matrix<Scalar> mode_gram(const TensorView<Scalar>& tensor, Index mode, int n_threads = 1) {
  const Unfolding<const Scalar> fibres(tensor.data, tensor.shape, mode);
  const Index length = tensor.shape[mode];
  Matrix<Scalar> sum =
      parallel_sum<Scalar>(fibres.n_panels(), threads_for_pass(tensor, length / 2, n_threads),
                           length, length, [&](Index index, Matrix<Scalar>& partial, Index) {
                             const auto panel = fibres.panel(index);
                             multiply_lower(panel, panel.adjoint(), partial, Update::add);
                           });
  mirror_lower(sum);
  return sum;
}

/// Tensors with fewer entries are read from the cache.
constexpr Index cached_entries = 500000;

template <class Scalar>
void copy_entries(const View<const Scalar>& source, const View<Scalar>& target) {
  for (Index i = 0; i < source.rows; ++i) {
    for (Index j = 0; j < source.cols; ++j) target(i, j) = source(i, j);
  }
}

/// The tensor whose unfolding is `matrix` times this one's.
template <class Scalar>
Tensor<Scalar> mode_product(const TensorView<Scalar>& tensor, Index mode,
                            const View<const Scalar>& matrix, int n_threads = 1) {
  Shape shape = tensor.shape;
  shape[mode] = matrix.rows;
  Tensor<Scalar> result(shape);
  const Unfolding<const Scalar> source(tensor.data, tensor.shape, mode);
  const Unfolding<Scalar> target(result.entries.data(), shape, mode);
  const int n_used = threads_for_pass(tensor, matrix.rows, n_threads);
  if (is_complex<Scalar> || tensor.size() < cached_entries) {
    parallel_for(source.n_panels(), n_used, [&](Index index, int) {
      multiply(matrix, source.panel(index), target.panel(index));
    });
    return result;
  }
  Matrix<Scalar> padded = Matrix<Scalar>::Zero(Pack<Scalar>::padded(matrix.rows), matrix.cols);
  copy_entries(matrix, view(padded));
  std::vector<Matrix<Scalar>> buffers(n_used, Matrix<Scalar>(padded.rows(), source.panel(0).cols));
  parallel_for(source.n_panels(), n_used, [&](Index index, int worker) {
    const auto part = target.panel(index);
    const auto buffer = view(buffers[worker]).block(0, 0, padded.rows(), part.cols);
    multiply_streamed(padded, source.panel(index), buffer);
    copy_entries(buffer.block(0, 0, part.rows, part.cols).read_only(), part);
  });
  return result;
}

/// A B^H, where A and B are the unfoldings of tensors that differ at most in this mode's length.
template <class Scalar>
Matrix<Scalar> mode_correlation(const TensorView<Scalar>& a, const TensorView<Scalar>& b,
                                Index mode, int n_threads = 1) {
  const Unfolding<const Scalar> left(a.data, a.shape, mode);
  const Unfolding<const Scalar> right(b.data, b.shape, mode);
  return parallel_sum<Scalar>(
      left.n_panels(), threads_for_pass(a, b.shape[mode], n_threads), a.shape[mode], b.shape[mode],
      [&](Index index, Matrix<Scalar>& partial, Index) {
        multiply(left.panel(index), right.panel(index).adjoint(), partial, Update::add);
      });
}

}  // namespace jointdiag
