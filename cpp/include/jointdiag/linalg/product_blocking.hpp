#pragma once

#include <algorithm>

#include "jointdiag/core/interrupt.hpp"
#include "jointdiag/linalg/product_kernels.hpp"

// Cuts a product into tiles. A complex product is a real one with twice the rows and depth:
// each column x of the left operand becomes (x, i x), and the right one is read part by part.
namespace jointdiag::detail {

template <class Scalar>
struct Product {
  View<const Scalar> a;
  View<const Scalar> b;
  View<Scalar> c;
  Real<Scalar> sign;
  bool keep;        ///< Add to c.
  bool lower_only;  ///< Tiles above the diagonal of c may be skipped.

  Product transposed() const {
    return {b.transpose(), a.transpose(), c.transpose(), sign, keep, lower_only};
  }

  /// Rough cycles when vectors run down the columns of c.
  Index cost() const {
    using P = Pack<Real<Scalar>>;
    const Index packs = P::padded(c.rows * n_parts<Scalar>) / P::width;
    const Index arithmetic = packs * c.cols * a.cols * n_parts<Scalar> * (packs == 1 ? 3 : 2) / 4;
    const Index copy =
        a.rows * a.cols * ((a.row_stride == 1 ? 0 : 1) + (is_complex<Scalar> ? 2 : 0));
    const bool scattered = c.row_stride != 1;
    return arithmetic + copy + (scattered ? 2 * c.rows * c.cols : 0);
  }
};

constexpr Index block_depth = 192;  // A panel of the left operand stays in the first-level cache.
constexpr Index block_bytes = Index{256} * 1024;  // A block of the right one stays in the second.

/// Copies `a` into contiguous real columns of `height` numbers, padded with zeros.
template <class Scalar>
void copy_panel(const View<const Scalar>& a, bool conjugate_right, Index height,
                Real<Scalar>* EIGEN_RESTRICT panel) {
  using T = Real<Scalar>;
  using P = Pack<T>;
  const T left_sign = a.conjugated ? -1 : 1;
  const T right_sign = conjugate_right ? -1 : 1;
  for (Index k = 0; k < a.cols; ++k, panel += n_parts<Scalar> * height) {
    const Scalar* column = &a(0, k);
    P::zero().store(panel + height - P::width);
    if constexpr (is_complex<Scalar>) {
      P::zero().store(panel + 2 * height - P::width);
      for (Index i = 0; i < a.rows; ++i) {
        const T real = column[i * a.row_stride].real();
        const T imaginary = left_sign * column[i * a.row_stride].imag();
        panel[2 * i] = real;
        panel[2 * i + 1] = imaginary;
        panel[height + 2 * i] = -right_sign * imaginary;
        panel[height + 2 * i + 1] = right_sign * real;
      }
    } else if (a.row_stride == 1 && a.rows == height) {
      for (Index i = 0; i < height; i += P::width) P::load(column + i).store(panel + i);
    } else {
      for (Index i = 0; i < a.rows; ++i) panel[i] = column[i * a.row_stride];
    }
  }
}

/// One panel of rows, of at most `max_tile_packs` vectors, times a block of columns.
template <class Scalar>
void multiply_panel(const Product<Scalar>& job) {
  using T = Real<Scalar>;
  constexpr Index parts = n_parts<Scalar>;
  constexpr Index max_height = max_tile_packs * Pack<T>::width + 1;
  alignas(64) T panel[max_height * block_depth];
  alignas(64) T spill[max_height * max_tile_cols];
  const auto& [a, b, c, sign, keep, lower_only] = job;
  const Index height = Pack<T>::padded(a.rows * parts);
  const Index packs = height / Pack<T>::width;
  const bool whole = height == a.rows * parts;
  const bool stores_in_place = whole && c.row_stride == 1;
  // Widely spaced columns evict each other from the cache, which matters once they are reused.
  const bool compact = a.col_stride * a.cols * Index{sizeof(T)} <= 32768 || b.cols <= 24;

  Tile<T> tile{a.cols * parts,
               panel,
               height,
               nullptr,
               b.col_stride * parts,
               is_complex<Scalar> ? 1 : b.row_stride,
               2 * b.row_stride,
               spill,
               height,
               sign,
               false};
  if (!is_complex<Scalar> && whole && a.row_stride == 1 && compact) {
    tile.a = reinterpret_cast<const T*>(a.data);
    tile.a_stride = a.col_stride;
  } else {
    copy_panel(a, b.conjugated, height, panel);
  }
  if (stores_in_place) {
    tile.c_stride = c.col_stride * parts;
    tile.keep = keep;
  }
  for (Index first = 0; first < b.cols; first += tile_cols(packs)) {
    const Index cols = std::min<Index>(tile_cols(packs), b.cols - first);
    tile.b = reinterpret_cast<const T*>(&b(0, first));
    if (stores_in_place) tile.c = reinterpret_cast<T*>(&c(0, first));
    run_outer_tile(packs, cols, tile);
    if (stores_in_place) continue;
    for (Index j = 0; j < cols; ++j) {
      const T* from = spill + j * height;
      Scalar* to = &c(0, first + j);
      for (Index i = 0; i < a.rows; ++i, from += parts, to += c.row_stride) {
        const auto value = make_scalar<Scalar>(from[0], from[parts - 1]);
        *to = keep ? *to + value : value;
      }
    }
  }
}

template <class Scalar>
void multiply_by_outer_tiles(const Product<Scalar>& job) {
  constexpr Index width = Pack<Real<Scalar>>::width;
  constexpr Index parts = n_parts<Scalar>;
  const auto& [a, b, c, sign, keep, lower_only] = job;
  const Index n_layers = (a.cols * parts + block_depth - 1) / block_depth;
  const Index layer = (a.cols + n_layers - 1) / n_layers;
  const Index block_cols = block_bytes / (layer * Index{sizeof(Scalar)}) / 12 * 12;
  for (Index col = 0; col < c.cols; col += block_cols) {
    for (Index k = 0; k < a.cols; k += layer) {
      const Index depth = std::min(layer, a.cols - k);
      const Index block_end = std::min(c.cols, col + block_cols);
      if (c.rows * (block_end - col) * depth > 100000) check_interrupt();
      for (Index row = 0, rows = 0; row < c.rows; row += rows) {
        const Index left = c.rows - row;
        // Four vectors go as two and two: a tile of one vector is half as efficient.
        const Index packs = (left * parts + width - 1) / width == 4 ? 2 : max_tile_packs;
        rows = std::min(left, packs * width / parts);
        const Index cols = (lower_only ? std::min(block_end, row + rows) : block_end) - col;
        if (cols <= 0) continue;
        multiply_panel<Scalar>({a.block(row, k, rows, depth), b.block(k, col, depth, cols),
                                c.block(row, col, rows, cols), sign, keep || k > 0, false});
      }
    }
  }
}

/// Adds to c. For long contiguous rows of a and columns of b, such as signals.
template <class T>
void multiply_by_inner_tiles(const Product<T>& job) {
  const auto& [a, b, c, sign, keep, lower_only] = job;
  constexpr Index layer = 4096 / sizeof(T);
  for (Index k = 0; k < a.cols; k += layer) {
    const Index depth = std::min(layer, a.cols - k);
    if (c.rows * c.cols * depth > 100000) check_interrupt();
    for (Index row = 0; row < c.rows; row += inner_tile_rows) {
      const Index rows = std::min<Index>(inner_tile_rows, c.rows - row);
      const Index end = lower_only ? row + rows : c.cols;
      for (Index col = 0; col < end; col += inner_tile_cols) {
        const Index cols = std::min<Index>(inner_tile_cols, end - col);
        run_inner_tile(a.block(row, k, rows, depth), b.block(k, col, depth, cols),
                       c.block(row, col, rows, cols), sign);
      }
    }
  }
}

template <class Scalar>
void run_product(const Product<Scalar>& job) {
  const auto& [a, b, c, sign, keep, lower_only] = job;
  eigen_assert(a.cols == b.rows && a.rows == c.rows && b.cols == c.cols);
  if (c.rows == 0 || c.cols == 0) return;
  const bool inner = !is_complex<Scalar> && a.col_stride == 1 && b.row_stride == 1 &&
                     a.cols >= 16 * Pack<Real<Scalar>>::width && std::min(c.rows, c.cols) <= 64 &&
                     a.cols >= 6 * std::min(c.rows, c.cols);
  if (!keep && (inner || a.cols == 0)) {
    for (Index j = 0; j < c.cols; ++j) {
      for (Index i = 0; i < c.rows; ++i) c(i, j) = 0;
    }
  }
  if (a.cols == 0) return;
  if constexpr (!is_complex<Scalar>) {
    if (inner) return multiply_by_inner_tiles(c.cols > c.rows ? job.transposed() : job);
  }
  const bool transpose = !lower_only && job.transposed().cost() < job.cost();
  multiply_by_outer_tiles(transpose ? job.transposed() : job);
}

}  // namespace jointdiag::detail
