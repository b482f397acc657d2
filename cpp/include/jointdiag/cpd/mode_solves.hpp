#pragma once

#include "jointdiag/cpd/gramians.hpp"

// Updates of one factor from its normal equations. `rows` and `residuals` have a padded column for
// each row of the factor, and `normals` holds one matrix for all of them or one for each.
namespace jointdiag::cp {

/// target += gain column, for a padded height.
template <class Scalar>
void add_column(Scalar* target, const Scalar* column, Scalar gain, Index height) {
  using P = Pack<Scalar>;
  for (Index p = 0; p < height; p += P::width) {
    multiply_add(P::all(gain), P::load(column + p), P::load(target + p)).store(target + p);
  }
}

template <class Scalar>
void solve_rows(const Matrix<Scalar>& normals, Index rank, const View<Scalar>& residuals,
                const View<Scalar>& rows) {
  Matrix<Scalar> inverse(rows.rows, rank);
  const bool shared = normals.cols() == rank;
  for (Index i = 0; i < (shared ? 1 : rows.cols); ++i) {
    std::copy_n(&normals(0, i * rank), inverse.size(), inverse.data());
    invert_semidefinite(inverse);
    for (Index r = 0; !shared && r < rank; ++r) {
      add_column(&rows(0, i), &inverse(0, r), residuals(r, i), rows.rows);
    }
    if (i % 64 == 63) check_interrupt();
  }
  if (shared) multiply_streamed(inverse, residuals.block(0, 0, rank, rows.cols), rows, true);
}

/// A few rounds of coordinate descent that keep the rows at zero or above.
template <class T>
void descend_within_bounds(const Matrix<T>& normals, Index rank, const View<T>& residuals,
                           const View<T>& rows) {
  constexpr Index n_rounds = 6;
  const Index step = normals.cols() == rank ? 0 : rank;
  for (Index turn = 0; turn < n_rounds * rank; ++turn) {
    const Index r = turn % rank;
    for (Index i = 0; i < rows.cols; ++i) {
      const T* const column = &normals(0, i * step + r);
      if (!(column[r] > std::numeric_limits<T>::min())) continue;
      const T change = std::max(residuals(r, i) / column[r], -rows(r, i));
      rows(r, i) += change;
      add_column(&residuals(0, i), column, -change, rows.rows);
    }
    if (rows.cols * rows.rows > 10000) check_interrupt();
  }
}

}  // namespace jointdiag::cp
