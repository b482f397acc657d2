#pragma once

#include <array>

#include "jointdiag/separation/tiles.hpp"

namespace jointdiag::separation {

using Floats = Pack<float>;

/// A vector of consecutive samples of one channel, so that one formula serves both fields.
/// The imaginary part of a real channel is never read, and the compiler drops it.
template <class Scalar>
struct Lanes {
  static constexpr Index parts = n_parts<Scalar>;
  Floats re;
  Floats im;

  template <class Number>
  static EIGEN_ALWAYS_INLINE Lanes all(Number value) {
    return {Floats::all(static_cast<float>(std::real(value))),
            Floats::all(static_cast<float>(std::imag(value)))};
  }
  static EIGEN_ALWAYS_INLINE Lanes load(const Tile<float>& tile, Index channel, Index t) {
    return {Floats::load(tile.row(parts * channel) + t),
            Floats::load(tile.row(parts * channel + parts - 1) + t)};
  }
  EIGEN_ALWAYS_INLINE void store(Tile<float>& tile, Index channel, Index t) const {
    re.store(tile.row(parts * channel) + t);
    if constexpr (parts == 2) im.store(tile.row(2 * channel + 1) + t);
  }

  Scalar sum() const { return make_scalar<Scalar>(re.sum(), im.sum()); }
  EIGEN_ALWAYS_INLINE Lanes conjugate() const { return {re, -im}; }
  EIGEN_ALWAYS_INLINE Floats power() const { return dot(*this, *this); }
  EIGEN_ALWAYS_INLINE Lanes& operator+=(Lanes other) { return *this = *this + other; }

  /// The real part of a conj(b).
  friend EIGEN_ALWAYS_INLINE Floats dot(Lanes a, Lanes b) {
    return parts == 2 ? multiply_add(a.re, b.re, a.im * b.im) : a.re * b.re;
  }
  friend EIGEN_ALWAYS_INLINE Lanes operator+(Lanes a, Lanes b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend EIGEN_ALWAYS_INLINE Lanes operator-(Lanes a, Lanes b) {
    return {a.re - b.re, a.im - b.im};
  }
  friend EIGEN_ALWAYS_INLINE Lanes operator*(Lanes a, Floats b) { return {a.re * b, a.im * b}; }
  friend EIGEN_ALWAYS_INLINE Lanes operator*(Lanes a, Lanes b) {
    return {dot(a, b.conjugate()), multiply_add(a.re, b.im, a.im * b.re)};
  }
};

/// Ones in the lanes that hold one of `count` samples, from sample `t` on, and then zeros.
inline Floats lanes_in_use(Index t, Index count) {
  static constexpr auto steps = [] {
    std::array<float, 2 * Floats::width> values{};
    for (Index i = 0; i < Floats::width; ++i) values[i] = 1;
    return values;
  }();
  return Floats::load(steps.data() + Floats::width - std::min(Floats::width, count - t));
}

}  // namespace jointdiag::separation
