#pragma once

#include "jointdiag/cpd/unfolding.hpp"
#include "jointdiag/tensor/structure.hpp"

namespace jointdiag::sets {

/// Calls `visit(part, first, n_threads)` for groups of consecutive members. Their intermediate
/// products stay in the cache, where those of a whole set would each take fresh pages of memory.
/// `work` is the multiply-adds per entry.
template <class Scalar, class Visit>
void for_groups(const TensorView<Scalar>& set, Index work, int n_threads, const Visit& visit) {
  constexpr Index group_bytes = Index{96} * 1024;
  const Index count = set.shape[0];
  const Index member = set.size() / count;
  const Index per_group = std::max<Index>(group_bytes / (member * Index{sizeof(Scalar)}), 1);
  const Index n_groups = (count + per_group - 1) / per_group;
  parallel_for(n_groups, threads_for_pass(set, work, n_threads), [&](Index group, int) {
    const Index first = group * per_group;
    TensorView<Scalar> part{set.data + first * member, set.shape};
    part.shape[0] = std::min(per_group, count - first);
    visit(part, first, n_groups == 1 ? n_threads : 1);
  });
}

/// The set times one matrix in each of its modes.
template <class Scalar>
Tensor<Scalar> transform(const TensorView<Scalar>& set, const ModeMatrices<Scalar>& matrices,
                         int n_threads) {
  Shape shape{set.shape[0]};
  for (const auto& matrix : matrices) shape.push_back(matrix.rows());
  Tensor<Scalar> result(shape);
  const Index member = result.entries.size() / shape[0];
  for_groups(set, 2 * shape[1], n_threads, [&](TensorView<Scalar> part, Index first, int threads) {
    Tensor<Scalar> partial;
    for (Index mode = set.order() - 1; mode > 0; --mode) {
      partial = mode_product(part, mode, view(matrices[mode - 1]), threads);
      part = partial.view();
    }
    std::copy_n(part.data, part.size(), &result.entries(first * member));
  });
  return result;
}

/// The diagonals of `transform`, as N x K, for the cost of one of its products.
template <class Scalar>
Matrix<Scalar> transformed_diagonals(const TensorView<Scalar>& set,
                                     const ModeMatrices<Scalar>& matrices, int n_threads) {
  const Index n = matrices[0].rows();
  Matrix<Scalar> diagonals(n, set.shape[0]);
  for_groups(set, n, n_threads, [&](const TensorView<Scalar>& part, Index first, int threads) {
    Tensor<Scalar> partial = mode_product(part, set.order() - 1, view(matrices.back()), threads);
    Scalar* const columns = partial.entries.data();
    Index n_columns = partial.entries.size() / n;
    // Each further mode folds its runs of columns, in place, into one column each.
    for (auto matrix = matrices.rbegin() + 1; matrix != matrices.rend(); ++matrix) {
      const Index length = matrix->cols();
      n_columns /= length;
      for (Index run = 0; run < n_columns; ++run) {
        Scalar* const sum = columns + run * n;
        const Scalar* const terms = columns + run * length * n;
        for (Index j = 0; j < n; ++j) sum[j] = terms[j] * (*matrix)(j, 0);
        for (Index i = 1; i < length; ++i) {
          for (Index j = 0; j < n; ++j) sum[j] += terms[i * n + j] * (*matrix)(j, i);
        }
      }
    }
    std::copy_n(columns, n * n_columns, &diagonals(0, first));
  });
  return diagonals;
}

}  // namespace jointdiag::sets
