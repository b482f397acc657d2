#pragma once

#include <algorithm>
#include <vector>

#include "jointdiag/core/parallel.hpp"
#include "jointdiag/linalg/fft.hpp"
#include "jointdiag/linalg/product.hpp"

// The only pass over the samples. Summing the cross-spectra of short segments gives every lag
// for the price of about three plain products.
namespace jointdiag::autoregressive {
namespace detail {

/// The summed cross-spectra of zero-padded segments. Each is held as one real matrix: its real
/// part, which is symmetric, plus its imaginary part, which is antisymmetric.
template <class Scalar>
class CrossSpectra {
  using T = Real<Scalar>;

 public:
  CrossSpectra(Index n_channels, Index min_length)
      : fft_(min_length),
        n_channels_(n_channels),
        lanes_(Pack<T>::padded(n_channels)),
        sums_(Matrix<T>::Zero(lanes_ * lanes_,
                              is_complex<Scalar> ? fft_.length() : fft_.length() / 2 + 1)) {}

  /// Adds the segments of `length` samples that start at `first` and every `stride` after it.
  /// Two real segments share one transform, as its real and imaginary parts.
  void add(const View<const Scalar>& signals, Index first, Index stride, Index length) {
    constexpr Index max_transforms = 8;
    constexpr Index per_transform = 2 / n_parts<Scalar>;
    const Index n_segments = (signals.cols - first + stride - 1) / stride;
    const Index n_transforms = (n_segments + per_transform - 1) / per_transform;
    if (n_transforms <= 0) return;
    // The spare numbers keep the planes out of each other's cache sets.
    Matrix<T> planes(lanes_ * fft_.length() + 40, 2 * std::min(n_transforms, max_transforms));
    for (Index done = 0; done < n_transforms; done += max_transforms) {
      check_interrupt();
      const Index count = std::min(max_transforms, n_transforms - done);
      for (Index i = 0; i < count; ++i) {
        const Index start = first + (done + i) * per_transform * stride;
        load(signals, start, length, 0, &planes(0, i));
        load(signals, is_complex<Scalar> ? start : start + stride, length, n_parts<Scalar> - 1,
             &planes(0, count + i));
        fft_.transform(&planes(0, i), &planes(0, count + i), lanes_);
      }
      accumulate(planes, count);
    }
  }

  /// The lagged products within the segments, a flattened matrix per column.
  Matrix<Scalar> lagged_products(Index max_lag) const {
    const Index n_lags = max_lag + 1;
    Matrix<T> waves(sums_.cols(), n_parts<Scalar> * n_lags);
    for (Index lag = 0; lag < n_lags; ++lag) {
      for (Index bin = 0; bin < sums_.cols(); ++bin) {
        const auto wave = fft_.root(bin * lag) / static_cast<T>(fft_.length());
        waves(bin, lag) = wave.real();
        if constexpr (is_complex<Scalar>) waves(bin, n_lags + lag) = -wave.imag();
      }
    }
    const Matrix<T> transforms = product(sums_, waves);
    Matrix<Scalar> products(n_channels_ * n_channels_, n_lags);
    for (Index lag = 0; lag < n_lags; ++lag) {
      for (Index j = 0; j < n_channels_; ++j) {
        for (Index i = 0; i < n_channels_; ++i) {
          Scalar value = entry(&transforms(0, lag), i, j);
          if constexpr (is_complex<Scalar>) {
            value += Scalar(0, 1) * entry(&transforms(0, n_lags + lag), i, j);
          }
          products(i + j * n_channels_, lag) = value;
        }
      }
    }
    return products;
  }

 private:
  /// Copies one part of a segment into a plane, with the channels side by side.
  void load(const View<const Scalar>& signals, Index start, Index length, Index part,
            T* plane) const {
    const Index count = std::min(length, signals.cols - start);
    std::fill_n(plane, lanes_ * fft_.length(), T{0});
    if (count <= 0) return;
    const Index step = signals.col_stride * n_parts<Scalar>;
    for (Index channel = 0; channel < n_channels_; ++channel) {
      const T* from = reinterpret_cast<const T*>(&signals(channel, start)) + part;
      for (Index t = 0; t < count; ++t) plane[t * lanes_ + channel] = from[t * step];
    }
  }

  void accumulate(const Matrix<T>& planes, Index count) {
    for (Index row = 0; row < fft_.length(); ++row) {
      const auto parts = view(planes).block(row * lanes_, 0, lanes_, 2 * count);
      const Index frequency = fft_.frequency(row);
      const Index bin = frequency < sums_.cols() ? frequency : fft_.length() - frequency;
      const auto sum = column_major(&sums_(0, bin), lanes_, lanes_);
      if constexpr (is_complex<Scalar>) {
        const auto real = parts.block(0, 0, lanes_, count);
        const auto imaginary = parts.block(0, count, lanes_, count);
        multiply(parts, parts.transpose(), sum, Update::add);
        multiply(imaginary, real.transpose(), sum, Update::add);
        multiply(real, imaginary.transpose(), sum, Update::subtract);
      } else {
        multiply_lower(parts, parts.transpose(), sum, Update::add);
      }
    }
  }

  Scalar entry(const T* matrix, Index i, Index j) const {
    const T direct = matrix[i + j * lanes_];
    const T mirrored = matrix[j + i * lanes_];
    if constexpr (is_complex<Scalar>) {
      return {(direct + mirrored) / 2, (direct - mirrored) / 2};
    } else {
      return i >= j ? direct : mirrored;
    }
  }

  Fft<T> fft_;
  Index n_channels_;
  Index lanes_;
  Matrix<T> sums_;
};

/// The lagged products within segments of `length` samples, from `first` and every `stride`.
template <class Scalar>
Matrix<Scalar> segment_products(const View<const Scalar>& signals, Index max_lag, Index first,
                                Index stride, Index length) {
  CrossSpectra<Scalar> spectra(signals.rows, std::min(length, signals.cols - first) + max_lag);
  spectra.add(signals, first, stride, length);
  return spectra.lagged_products(max_lag);
}

/// The lagged products of a block's first `n_own` samples with all of its samples.
template <class Scalar>
Matrix<Scalar> block_products(const View<const Scalar>& block, Index max_lag, Index n_own) {
  Index transform_length = 128;
  while (transform_length < 8 * max_lag) transform_length *= 2;
  // Segments overlap by the largest lag, so the products within an overlap are counted twice.
  const Index stride = transform_length - 2 * max_lag;
  Matrix<Scalar> sums = segment_products(block, max_lag, 0, stride, stride + max_lag);
  if (max_lag > 0 && block.cols > stride) {
    sums -= segment_products(block, max_lag, stride, stride, max_lag);
  }
  if (block.cols > n_own) sums -= segment_products(block, max_lag, n_own, stride, max_lag);
  return sums;
}

}  // namespace detail

/// Column l is the sum of x(t + l) x(t)^H over t < `n_own`, flattened column by column; real
/// signals give its symmetric part. Samples past the end count as zero, so that the results for
/// consecutive blocks add up when each block is followed by `max_lag` samples of the next.
template <class Scalar>
Matrix<Scalar> lagged_products(const View<const Scalar>& signals, Index max_lag, Index n_own,
                               int n_threads = 1) {
  require(signals.rows > 0 && n_own > 0 && n_own <= signals.cols, "the block has the wrong shape");
  require(max_lag >= 0 && max_lag <= 65536, "the largest lag is out of range");
  const double work = static_cast<double>(signals.rows * (signals.rows + 32) * n_own) * 2;
  const Index n_shares = std::min<Index>(threads_for(work, n_threads), n_own);
  std::vector<Matrix<Scalar>> sums(n_shares);
  parallel_for(n_shares, n_threads, [&](Index share, int) {
    const Index first = share * n_own / n_shares;
    const Index count = (share + 1) * n_own / n_shares - first;
    const Index reach = std::min(count + max_lag, signals.cols - first);
    sums[share] =
        detail::block_products(signals.block(0, first, signals.rows, reach), max_lag, count);
  });
  for (Index share = 1; share < n_shares; ++share) sums[0] += sums[share];
  return std::move(sums[0]);
}

}  // namespace jointdiag::autoregressive
