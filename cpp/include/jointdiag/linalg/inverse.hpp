#pragma once

#include <cmath>
#include <vector>

#include "jointdiag/linalg/product.hpp"

namespace jointdiag {

namespace detail {

/// Pivots on entry (k, k), updating only the columns from `first` to `end`.
template <class Scalar>
void eliminate(Matrix<Scalar>& matrix, Index k, Index first, Index end) {
  const Index n = matrix.rows();
  Scalar* EIGEN_RESTRICT pivot_column = &matrix(0, k);
  const Scalar reciprocal = Real<Scalar>(1) / pivot_column[k];
  for (Index j = first; j < end; ++j) {
    if (j == k) continue;
    Scalar* EIGEN_RESTRICT column = &matrix(0, j);
    const Scalar factor = column[k] * reciprocal;
    for (Index i = 0; i < n; ++i) column[i] -= factor * pivot_column[i];
    column[k] = factor;
  }
  for (Index i = 0; i < n; ++i) pivot_column[i] *= -reciprocal;
  pivot_column[k] = reciprocal;
}

}  // namespace detail

/// Inverts a matrix and returns log |det| of the original, for iterations that need both at every
/// step. Gauss-Jordan elimination by panels puts the work into products, which makes it three
/// times faster than `inverse`. A singular matrix gives numbers that are not finite.
template <class Scalar>
double invert_in_place(Matrix<Scalar>& matrix) {
  const Index n = matrix.rows();
  const Index width = n <= 12 ? n : 8;
  std::vector<Index> swaps(n);
  Matrix<Scalar> pivot_rows(n > width ? width : 0, n);
  double log_determinant = 0;
  for (Index first = 0; first < n; first += width) {
    const Index size = std::min(width, n - first);
    const Index end = first + size;
    for (Index k = first; k < end; ++k) {
      Index pivot = k;
      Real<Scalar> largest = 0;
      for (Index i = k; i < n; ++i) {
        const Real<Scalar> power = abs2(matrix(i, k));
        pivot = power > largest ? i : pivot;
        largest = std::max(largest, power);
      }
      swaps[k] = pivot;
      for (Index j = 0; pivot != k && j < n; ++j) std::swap(matrix(k, j), matrix(pivot, j));
      log_determinant += std::log(static_cast<double>(largest)) / 2;
      detail::eliminate(matrix, k, first, end);
    }
    for (const auto& [from, count] : {std::pair{Index{0}, first}, std::pair{end, n - end}}) {
      if (count == 0) continue;
      for (Index j = from; j < from + count; ++j) {
        for (Index i = 0; i < size; ++i) pivot_rows(i, j) = std::exchange(matrix(first + i, j), 0);
      }
      multiply(view(matrix).block(0, first, n, size), view(pivot_rows).block(0, from, size, count),
               view(matrix).block(0, from, n, count), Update::add);
    }
  }
  for (Index k = n - 1; k >= 0; --k) {
    if (swaps[k] != k) std::swap_ranges(&matrix(0, k), &matrix(0, k) + n, &matrix(0, swaps[k]));
  }
  return log_determinant;
}

}  // namespace jointdiag
