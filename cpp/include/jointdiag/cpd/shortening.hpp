#pragma once

#include "jointdiag/cpd/factors.hpp"
#include "jointdiag/cpd/unfolding.hpp"
#include "jointdiag/linalg/decompositions.hpp"

namespace jointdiag::cp {

/// A mode far longer than its slices are large, such as that of many samples, loses nothing when it
/// is cut to their size. With the slices as the columns of M, and M M^H = L L^H, the columns of L
/// are the slices of a small tensor with the same fits and the same errors.
template <class Scalar>
class Shortening {
 public:
  Shortening(const TensorView<Scalar>& tensor, Index rank, int n_threads)
      : tensor_(tensor),
        mode_(std::max_element(tensor.shape.begin(), tensor.shape.end()) - tensor.shape.begin()),
        length_(tensor.shape[mode_]),
        slice_size_(tensor.size() / length_),
        after_(count_entries(tensor.shape, mode_ + 1, tensor.order())),
        n_threads_(threads_for_pass(tensor, slice_size_ / 2, n_threads)) {
    const bool pays = length_ >= 4 * slice_size_ && slice_size_ <= 24 * (rank + 2);
    if (pays && rank < slice_size_ && find_root(rank)) scatter_root();
  }

  /// False if it would not pay, or would lose digits.
  bool applies() const { return small_.entries.size() > 0; }
  TensorView<Scalar> view() const { return small_.view(); }

  /// The factors of the tensor, from those of the small one.
  FactorList<Scalar> expand(FactorList<Scalar> factors) const {
    const Matrix<Scalar> weights = solve<Scalar>(root_.transpose(), factors[mode_]);
    Matrix<Scalar>& factor = factors[mode_];
    factor.resize(length_, weights.cols());
    sum_over_slices(0, [&](const Matrix<Scalar>& slices, Index first, Matrix<Scalar>&) {
      multiply(slices.transpose(), weights, factor.middleRows(first, slices.cols()));
    });
    return factors;
  }

 private:
  /// `add(slices, first, sum)` sees some slices as columns, and may add to a square sum.
  template <class Add>
  Matrix<Scalar> sum_over_slices(Index side, const Add& add) const {
    constexpr Index chunk = 192;
    const auto gather = [&](Index task, Matrix<Scalar>& sum, Index) {
      const Index first = task * chunk;
      Matrix<Scalar> slices(slice_size_, std::min(chunk, length_ - first));
      for (Index row = 0; row < slice_size_; row += after_) {
        const Scalar* source = tensor_.data + row * length_ + first * after_;
        for (Index i = 0; i < slices.cols(); ++i) {
          for (Index a = 0; a < after_; ++a) slices(row + a, i) = *source++;
        }
      }
      add(slices, first, sum);
    };
    return parallel_sum<Scalar>((length_ + chunk - 1) / chunk, n_threads_, side, side, gather);
  }

  /// Squaring the slices halves their digits, so this fails where the fit may be nearly exact.
  bool find_root(Index rank) {
    Matrix<Scalar> square =
        sum_over_slices(slice_size_, [](const Matrix<Scalar>& slices, Index, Matrix<Scalar>& sum) {
          multiply_lower(slices, adjoint(slices), sum, Update::add);
        });
    const Real<Scalar> energy = std::real(square.trace());
    for (Index i = 0; i < slice_size_; ++i) square(i, i) += 4 * epsilon<Scalar> * energy;
    auto root = cholesky(square);
    if (!root) return false;
    root_.swap(*root);
    // The pivots after the largest `rank` show what a model must leave unexplained.
    std::vector<double> pivots(slice_size_);
    for (Index i = 0; i < slice_size_; ++i) pivots[i] = abs2(root_(i, i));
    std::sort(pivots.begin(), pivots.end());
    const double unexplained = std::accumulate(pivots.begin(), pivots.end() - rank, 0.0);
    return unexplained > 1e3 * std::sqrt(epsilon<Scalar>) * energy;
  }

  void scatter_root() {
    Shape shape = tensor_.shape;
    shape[mode_] = slice_size_;
    small_ = Tensor<Scalar>(shape);
    Scalar* target = small_.entries.data();
    for (Index row = 0; row < slice_size_; row += after_) {
      for (Index i = 0; i < slice_size_; ++i) target = std::copy_n(&root_(row, i), after_, target);
    }
  }

  TensorView<Scalar> tensor_;
  Index mode_;
  Index length_;
  Index slice_size_;
  Index after_;
  int n_threads_;
  Matrix<Scalar> root_;
  Tensor<Scalar> small_;
};

}  // namespace jointdiag::cp
