#pragma once

#include <cstdint>

#include "jointdiag/linalg/product.hpp"

// Products of a few padded rows with a matrix that is read only once. Fetching that matrix from
// memory takes as long as the arithmetic, and the processor does not foresee a tile's pattern, so
// these tiles ask for it ahead of time. That halves the time of a pass over a large tensor.
namespace jointdiag {
namespace detail {

template <class T>
struct Stream {
  View<const T> a;
  View<const T> b;
  View<T> c;
  bool keep;
};

/// Adds to one tile of c, and at each step asks for the memory at `ahead`, which then moves on.
/// Forcing it inline makes GCC drop those requests.
template <class T, int Packs, int Cols>
void streamed_tile(const Stream<T>& job, Index first, std::uintptr_t ahead, Index ahead_step) {
  using P = Pack<T>;
  const Index b_stride = job.b.col_stride;
  const Index c_stride = job.c.col_stride;
  T* const c = &job.c(0, first);
  const auto for_sums = [](const auto& body) {
    unroll<Cols * Packs>([&](int slot) { body(slot, slot % Packs * P::width, slot / Packs); });
  };
  P sums[Cols * Packs];
  for_sums([&](int slot, Index i, Index j) {
    sums[slot] = job.keep ? P::load(c + j * c_stride + i) : P::zero();
  });
  const T* a = job.a.data;
  const T* b = &job.b(0, first);
  for (Index left = job.a.cols; left > 0; --left) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array, but a hint may.
    Eigen::internal::prefetch(reinterpret_cast<const T*>(ahead));
    for_sums([&](int slot, Index i, Index j) {
      sums[slot] = multiply_add(P::load(a + i), P::all(b[j * b_stride]), sums[slot]);
    });
    ahead += ahead_step * sizeof(T);
    a += job.a.col_stride;
    b += job.b.row_stride;
  }
  for_sums([&](int slot, Index i, Index j) { sums[slot].store(c + j * c_stride + i); });
}

/// Covers the columns from `first` on with tiles of `Cols`, and the rest with narrower ones.
template <class T, int Packs, int Cols>
void streamed_tiles(const Stream<T>& job, Index first = 0) {
  const View<const T>& b = job.b;
  const bool by_columns = b.row_stride < b.col_stride;
  const bool contiguous_rows = b.row_stride == b.cols * b.col_stride;
  for (; first + Cols <= b.cols; first += Cols) {
    // Either some tiles on in memory, or the next block of whole rows, or further along each row.
    const Index start = by_columns        ? (first + Index{2} * Cols) * b.col_stride + 256
                        : contiguous_rows ? (b.cols + first) * b.rows * b.col_stride
                                          : (first + 32) * b.col_stride;
    const Index step = by_columns        ? Cols * b.row_stride
                       : contiguous_rows ? Cols * b.col_stride
                                         : b.row_stride;
    streamed_tile<T, Packs, Cols>(
        job, first, reinterpret_cast<std::uintptr_t>(b.data) + start * sizeof(T), step);
  }
  if constexpr (Cols > 1) streamed_tiles<T, Packs, Cols / 2>(job, first);
}

template <class T>
void run_stream(const Stream<T>& job) {
  constexpr Index width = Pack<T>::width;
  constexpr Index piece = 16384;  // Entries of a, or of b, that stay in the second-level cache.
  const auto& [a, b, c, keep] = job;
  const Index n_packs = a.rows / width;
  // Each row of b that a tile crosses holds several lines of the cache.
  const Index layer = b.row_stride > 1024 ? 96 : std::max<Index>(piece / a.rows, 64);
  const Index span =
      n_packs <= 3 ? Index{4096} : std::max<Index>(piece / std::min(layer, a.cols) / 24, 1) * 24;
  for (Index k = 0; k < a.cols; k += layer) {
    const Index depth = std::min(layer, a.cols - k);
    for (Index col = 0; col < c.cols; col += span) {
      const Index cols = std::min(span, c.cols - col);
      if (a.rows * depth * cols > 100000) check_interrupt();
      for (Index done = 0, packs = 0; done < n_packs; done += packs) {
        packs = n_packs - done == 4 ? 2 : std::min<Index>(n_packs - done, 3);
        const Stream<T> part{a.block(done * width, k, packs * width, depth),
                             b.block(k, col, depth, cols),
                             c.block(done * width, col, packs * width, cols), keep || k > 0};
        if (packs == 1) streamed_tiles<T, 1, 8>(part);
        if (packs == 2) streamed_tiles<T, 2, 6>(part);
        if (packs == 3) streamed_tiles<T, 3, 4>(part);
      }
    }
  }
}

}  // namespace detail

/// c = a b, or c += a b, where the columns of a and c are contiguous and fill whole vectors.
/// Complex products do enough arithmetic per byte to need no help.
template <class Left, class Right, class Target>
void multiply_streamed(const Left& a, const Right& b, Target&& c, bool add = false) {
  using Scalar = ScalarOf<const Left&>;
  if constexpr (is_complex<Scalar>) {
    multiply(a, b, c, add ? Update::add : Update::assign);
  } else {
    detail::run_stream<Scalar>({view(a).read_only(), view(b).read_only(), view(c), add});
  }
}

}  // namespace jointdiag
