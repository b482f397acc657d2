#pragma once

#include "jointdiag/core/types.hpp"

namespace jointdiag {

/// A strided window on someone else's numbers: an operand or the target of a product.
template <class Scalar>
struct View {
  Scalar* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 1;  ///< Distance from one row to the next.
  Index col_stride = 1;
  bool conjugated = false;  ///< Products read the conjugate; indexing ignores it.

  Scalar& operator()(Index i, Index j) const { return data[i * row_stride + j * col_stride]; }
  View transpose() const { return {data, cols, rows, col_stride, row_stride, conjugated}; }
  View conjugate(bool flip = true) const {
    return {data, rows, cols, row_stride, col_stride, conjugated != flip};
  }
  View adjoint() const { return transpose().conjugate(); }
  View block(Index row, Index col, Index n_rows, Index n_cols) const {
    Scalar* corner = data + row * row_stride + col * col_stride;
    return {corner, n_rows, n_cols, row_stride, col_stride, conjugated};
  }
  View<const Scalar> read_only() const {
    return {data, rows, cols, row_stride, col_stride, conjugated};
  }
};

template <class Scalar>
View<Scalar> view(View<Scalar> window) {
  return window;
}

/// A view of an Eigen matrix, or of a block, map or transpose of one.
template <class Dense, class = decltype(std::declval<Dense>().rowStride())>
auto view(Dense&& dense) {
  using Scalar = std::remove_pointer_t<decltype(dense.data())>;
  return View<Scalar>{dense.data(),      dense.rows(),      dense.cols(),
                      dense.rowStride(), dense.colStride(), false};
}

template <class Dense>
auto adjoint(const Dense& dense) {
  return view(dense).adjoint();
}

template <class Scalar>
View<Scalar> row_major(Scalar* data, Index rows, Index cols) {
  return {data, rows, cols, cols, 1, false};
}

template <class Scalar>
View<Scalar> column_major(Scalar* data, Index rows, Index cols) {
  return {data, rows, cols, 1, rows, false};
}

}  // namespace jointdiag
