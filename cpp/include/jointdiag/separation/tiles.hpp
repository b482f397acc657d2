#pragma once

#include <algorithm>
#include <vector>

#include "jointdiag/core/parallel.hpp"
#include "jointdiag/linalg/product.hpp"

// A pass takes the samples a tile at a time, so that all its stages work in the cache. A complex
// channel becomes two rows of a tile, its real and imaginary parts, and every product is real.
namespace jointdiag::separation {

/// (channels, samples), with any strides.
template <class Scalar>
using Samples = View<const Scalar>;

template <class Scalar>
using Double = std::conditional_t<is_complex<Scalar>, std::complex<double>, double>;

constexpr Index tile_length = 512;

/// Rows of up to `capacity` samples, with room to finish the last vector of each.
template <class T>
class Tile {
 public:
  // The extra cache line keeps the rows out of each other's cache sets.
  explicit Tile(Index n_rows, Index capacity = tile_length)
      : storage_((capacity + 31) / 32 * 32 + line, n_rows + 1) {
    const auto address = reinterpret_cast<std::uintptr_t>(storage_.data());
    offset_ = line - static_cast<Index>(address % 64 / sizeof(T));
  }

  Index n_rows() const { return storage_.cols() - 1; }
  T* row(Index i) { return storage_.data() + offset_ + i * storage_.rows(); }
  const T* row(Index i) const { return storage_.data() + offset_ + i * storage_.rows(); }
  /// The first `length` samples of every row.
  View<T> head(Index length) { return {row(0), n_rows(), length, storage_.rows(), 1, false}; }

 private:
  static constexpr Index line = 64 / sizeof(T);
  Matrix<T> storage_;
  Index offset_;
};

/// Maps each channel to (x - mean) gain.
template <class Scalar>
struct Centring {
  Vector<Scalar> mean;
  Vector<double> gain;
};

namespace detail {

/// Copies `convert(value, row of the tile)` of each part of each sample.
template <class T, class Scalar, class Convert>
void copy_parts(const Samples<Scalar>& samples, Tile<T>& tile, const Convert& convert) {
  constexpr Index parts = n_parts<Scalar>;
  // Sample-major data is read in short stretches, each of which stays in the cache.
  const Index stretch = samples.col_stride == 1 ? samples.cols : 16;
  const Index step = samples.col_stride * parts;
  for (Index first = 0; first < samples.cols; first += stretch) {
    const Index count = std::min(stretch, samples.cols - first);
    for (Index row = 0; row < samples.rows * parts; ++row) {
      const auto* from =
          reinterpret_cast<const Real<Scalar>*>(&samples(row / parts, first)) + row % parts;
      T* EIGEN_RESTRICT to = tile.row(row) + first;
      const auto map = convert(row);
      if (step == parts) {
        for (Index t = 0; t < count; ++t) to[t] = map(from[t * parts]);
      } else {
        for (Index t = 0; t < count; ++t) to[t] = map(from[t * step]);
      }
    }
  }
  for (Index row = 0; row < samples.rows * parts; ++row) {
    std::fill(tile.row(row) + samples.cols, tile.row(row) + Pack<T>::padded(samples.cols), T(0));
  }
}

}  // namespace detail

/// Fills a tile, and pads it with zeros to a whole number of vectors.
template <class T, class Scalar>
void load(const Samples<Scalar>& samples, Tile<T>& tile) {
  detail::copy_parts(samples, tile,
                     [](Index) { return [](Real<Scalar> x) { return static_cast<T>(x); }; });
}

template <class Scalar>
void load(const Samples<Scalar>& samples, const Centring<Double<Scalar>>& centring,
          Tile<double>& tile) {
  detail::copy_parts(samples, tile, [&](Index row) {
    const double mean = reinterpret_cast<const double*>(centring.mean.data())[row];
    const double gain = centring.gain[row / n_parts<Scalar>];
    return [mean, gain](double x) { return (x - mean) * gain; };
  });
}

/// The real matrix that acts on the rows of a tile as `matrix` does on channels.
template <class T, class Scalar>
Matrix<T> real_form(const Matrix<Scalar>& matrix) {
  constexpr Index parts = n_parts<Scalar>;
  Matrix<T> form(matrix.rows() * parts, matrix.cols() * parts);
  for (Index j = 0; j < matrix.cols(); ++j) {
    for (Index i = 0; i < matrix.rows(); ++i) {
      form(parts * i, parts * j) = static_cast<T>(std::real(matrix(i, j)));
      if constexpr (parts == 2) {
        form(2 * i + 1, 2 * j + 1) = form(2 * i, 2 * j);
        form(2 * i + 1, 2 * j) = static_cast<T>(matrix(i, j).imag());
        form(2 * i, 2 * j + 1) = -form(2 * i + 1, 2 * j);
      }
    }
  }
  return form;
}

/// The sum of a_i conj(b_j), from the products of the rows of two tiles.
template <class Scalar, class Products>
Scalar channel_product(const Products& products, Index i, Index j) {
  if constexpr (is_complex<Scalar>) {
    return {products(2 * i, 2 * j) + products(2 * i + 1, 2 * j + 1),
            products(2 * i + 1, 2 * j) - products(2 * i, 2 * j + 1)};
  } else {
    return products(i, j);
  }
}

template <class Scalar>
Matrix<Scalar> channel_products(const View<const double>& products, double factor = 1) {
  Matrix<Scalar> result(products.rows / n_parts<Scalar>, products.cols / n_parts<Scalar>);
  for (Index j = 0; j < result.cols(); ++j) {
    for (Index i = 0; i < result.rows(); ++i) {
      result(i, j) = factor * channel_product<Scalar>(products, i, j);
    }
  }
  return result;
}

/// Cuts `count` items into stripes that threads share. The cuts do not depend on the number of
/// threads, so neither does the result.
class Stripes {
 public:
  Stripes(Index count, Index unit, Index multiply_adds_each)
      : count_(count), unit_(unit), n_units_((count + unit - 1) / unit) {
    const double work = static_cast<double>(count) * static_cast<double>(multiply_adds_each);
    n_stripes_ = std::clamp<Index>(n_units_, 1, threads_for(work / 2, 16));
  }

  /// Calls `body(first, end)` for each stripe.
  template <class Body>
  void run(int n_threads, const Body& body) const {
    parallel_for(n_stripes_, n_threads, [&](Index k, int) { body(edge(k), edge(k + 1)); });
  }

  /// The total of `body(first, end)`, a matrix.
  template <class Body>
  Matrix<double> sum(int n_threads, const Body& body) const {
    std::vector<Matrix<double>> sums(n_stripes_);
    parallel_for(n_stripes_, n_threads,
                 [&](Index k, int) { sums[k] = body(edge(k), edge(k + 1)); });
    for (Index k = 1; k < n_stripes_; ++k) sums[0] += sums[k];
    return std::move(sums[0]);
  }

 private:
  Index edge(Index k) const { return std::min(count_, k * n_units_ / n_stripes_ * unit_); }

  Index count_;
  Index unit_;
  Index n_units_;
  Index n_stripes_;
};

/// Calls `body(samples of a tile, position of the first)` from `first` to `end`.
template <class Scalar, class Body>
void for_each_tile(const Samples<Scalar>& samples, Index first, Index end, Index length,
                   const Body& body) {
  for (; first < end; first += length) {
    body(samples.block(0, first, samples.rows, std::min(length, end - first)), first);
  }
}

}  // namespace jointdiag::separation
