#pragma once

#include <cmath>
#include <vector>

#include "jointdiag/core/simd.hpp"

namespace jointdiag {

/// Fourier transforms of many sequences at once, one per vector lane, so that no step shuffles.
template <class T>
class Fft {
 public:
  /// Takes the least power of two that is at least `min_length`.
  explicit Fft(Index min_length) {
    while (length_ < min_length) length_ *= 2;
    roots_.resize(length_);
    frequencies_.assign(length_, 0);
    for (Index i = 0; i < length_; ++i) {
      const double turn = static_cast<double>(i) / static_cast<double>(length_);
      roots_[i] = std::complex<T>(std::polar(1.0, -2 * static_cast<double>(EIGEN_PI) * turn));
      frequencies_[i] = frequencies_[i / 2] / 2 + (i % 2) * (length_ / 2);
    }
  }

  Index length() const { return length_; }

  /// exp(-2 pi i power / length).
  std::complex<T> root(Index power) const { return roots_[power % length_]; }

  /// The frequency that `transform` leaves in a row: its index with the bits reversed.
  Index frequency(Index row) const { return frequencies_[row]; }

  /// In place. Each plane has `length()` rows of `lanes` numbers, a multiple of the vector width.
  void transform(T* real, T* imaginary, Index lanes) const {
    Index span = length_;
    for (; span >= 4; span /= 4) {
      for (Index first = 0; first < length_; first += span) {
        two_stages(real + first * lanes, imaginary + first * lanes, lanes, span);
      }
    }
    if (span == 2) {
      last_stage(real, lanes);
      last_stage(imaginary, lanes);
    }
  }

 private:
  using P = Pack<T>;

  /// Two stages of decimation in frequency on `span` rows, with one load and store of each.
  void two_stages(T* real, T* imaginary, Index lanes, Index span) const {
    const Index quarter = span / 4 * lanes;
    const Index step = length_ / span;
    for (Index row = 0; row < span / 4; ++row) {
      const std::complex<T> once = roots_[row * step];
      const std::complex<T> twice = roots_[2 * row * step];
      const std::complex<T> thrice = roots_[3 * row * step];
      for (Index at = row * lanes; at < (row + 1) * lanes; at += P::width) {
        P re[4];
        P im[4];
        unroll<2>([&](int i) {
          const Index low = at + i * quarter;
          const Index high = low + 2 * quarter;
          re[i] = P::load(real + low) + P::load(real + high);
          im[i] = P::load(imaginary + low) + P::load(imaginary + high);
          re[i + 2] = P::load(real + low) - P::load(real + high);
          im[i + 2] = P::load(imaginary + low) - P::load(imaginary + high);
        });
        const auto store_turned = [&](Index part, P x, P y, std::complex<T> turn) {
          const P cosine = P::all(turn.real());
          const P sine = P::all(turn.imag());
          (x * cosine - y * sine).store(real + at + part * quarter);
          multiply_add(x, sine, y * cosine).store(imaginary + at + part * quarter);
        };
        (re[0] + re[1]).store(real + at);
        (im[0] + im[1]).store(imaginary + at);
        store_turned(1, re[0] - re[1], im[0] - im[1], twice);
        store_turned(2, re[2] + im[3], im[2] - re[3], once);
        store_turned(3, re[2] - im[3], im[2] + re[3], thrice);
      }
    }
  }

  void last_stage(T* plane, Index lanes) const {
    for (Index row = 0; row < length_; row += 2) {
      for (T* at = plane + row * lanes; at < plane + (row + 1) * lanes; at += P::width) {
        const P even = P::load(at);
        const P odd = P::load(at + lanes);
        (even + odd).store(at);
        (even - odd).store(at + lanes);
      }
    }
  }

  Index length_ = 1;
  std::vector<std::complex<T>> roots_;
  std::vector<Index> frequencies_;
};

}  // namespace jointdiag
