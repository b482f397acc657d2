#pragma once

#include <array>

#include "jointdiag/core/simd.hpp"
#include "jointdiag/linalg/view.hpp"

// Register tiles of a real matrix product. They read their operands in place, which makes the
// small and thin products of this library several times faster than a product that repacks both.
namespace jointdiag::detail {

/// c = keep c + sign (a b) for one tile; the columns of a and c are contiguous.
template <class T>
struct Tile {
  Index depth;
  const T* a;
  Index a_stride;
  const T* b;
  Index b_col_stride;
  // Going down a column of b alternates two steps, which walks the parts of complex numbers.
  Index b_first_step;
  Index b_two_steps;
  T* c;
  Index c_stride;
  T sign;
  bool keep;
};

template <class T, int Packs, int Cols>
void outer_tile(const Tile<T>& tile) {
  using P = Pack<T>;
  P sums[Cols][Packs];
  unroll<Cols>([&](int j) { unroll<Packs>([&](int i) { sums[j][i] = P::zero(); }); });
  const T* a = tile.a;
  const T* b = tile.b;
  Index step = tile.b_first_step;
  for (Index left = tile.depth; left > 0; --left) {
    P column[Packs];
    unroll<Packs>([&](int i) { column[i] = P::load(a + i * P::width); });
    unroll<Cols>([&](int j) {
      const P factor = P::all(b[j * tile.b_col_stride]);
      unroll<Packs>([&](int i) { sums[j][i] = multiply_add(column[i], factor, sums[j][i]); });
    });
    a += tile.a_stride;
    b += step;
    step = tile.b_two_steps - step;
  }
  const P sign = P::all(tile.sign);
  T* const c = tile.c;
  const Index c_stride = tile.c_stride;
  const bool keep = tile.keep;
  unroll<Cols>([&](int j) {
    unroll<Packs>([&](int i) {
      T* target = c + j * c_stride + i * P::width;
      multiply_add(sign, sums[j][i], keep ? P::load(target) : P::zero()).store(target);
    });
  });
}

constexpr int max_tile_packs = 3;
constexpr int max_tile_cols = 6;

/// Twelve sums fit in sixteen registers beside their operands.
constexpr int tile_cols(Index packs) { return packs == max_tile_packs ? 4 : max_tile_cols; }

template <class T, int... Slots>
constexpr auto outer_tile_table(std::integer_sequence<int, Slots...>) {
  return std::array{&outer_tile<T, Slots / max_tile_cols + 1, Slots % max_tile_cols + 1>...};
}

template <class T>
void run_outer_tile(Index packs, Index cols, const Tile<T>& tile) {
  constexpr int n_slots = (max_tile_packs - 1) * max_tile_cols + tile_cols(max_tile_packs);
  static constexpr auto table = outer_tile_table<T>(std::make_integer_sequence<int, n_slots>());
  table[(packs - 1) * max_tile_cols + cols - 1](tile);
}

constexpr int inner_tile_rows = 3;
constexpr int inner_tile_cols = 4;

/// c += sign (a b) for one tile; the rows of a and the columns of b are contiguous.
template <class T, int Cols>
void inner_tile(const View<const T>& a, const View<const T>& b, const View<T>& c, T sign) {
  using P = Pack<T>;
  constexpr int n_rows = inner_tile_rows;
  const T* rows[n_rows];
  const T* cols[Cols];
  P sums[Cols][n_rows];
  unroll<n_rows>([&](int i) { rows[i] = &a(std::min<Index>(i, a.rows - 1), 0); });
  unroll<Cols>([&](int j) {
    cols[j] = &b(0, j);
    unroll<n_rows>([&](int i) { sums[j][i] = P::zero(); });
  });
  const Index whole = a.cols / P::width * P::width;
  for (Index k = 0; k < whole; k += P::width) {
    P left[n_rows];
    unroll<n_rows>([&](int i) { left[i] = P::load(rows[i] + k); });
    unroll<Cols>([&](int j) {
      const P right = P::load(cols[j] + k);
      unroll<n_rows>([&](int i) { sums[j][i] = multiply_add(left[i], right, sums[j][i]); });
    });
  }
  T totals[Cols][n_rows];
  unroll<Cols>([&](int j) { unroll<n_rows>([&](int i) { totals[j][i] = sums[j][i].sum(); }); });
  for (Index k = whole; k < a.cols; ++k) {
    unroll<Cols>(
        [&](int j) { unroll<n_rows>([&](int i) { totals[j][i] += rows[i][k] * cols[j][k]; }); });
  }
  for (Index j = 0; j < Cols; ++j) {
    for (Index i = 0; i < a.rows; ++i) c(i, j) += sign * totals[j][i];
  }
}

template <class T>
void run_inner_tile(const View<const T>& a, const View<const T>& b, const View<T>& c, T sign) {
  static constexpr std::array table{&inner_tile<T, 1>, &inner_tile<T, 2>, &inner_tile<T, 3>,
                                    &inner_tile<T, inner_tile_cols>};
  table[b.cols - 1](a, b, c, sign);
}

}  // namespace jointdiag::detail
