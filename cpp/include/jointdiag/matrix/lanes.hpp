#pragma once

#include "jointdiag/core/simd.hpp"

namespace jointdiag::matrix {

/// One entry of several matrices, with real and imaginary parts in separate registers.
template <class Scalar>
struct Lanes {
  using T = Real<Scalar>;
  using P = Pack<T>;
  static constexpr Index size = P::width * n_parts<Scalar>;
  P real = P::zero();
  P imaginary = P::zero();

  static EIGEN_ALWAYS_INLINE Lanes all(Scalar value) {
    return {P::all(std::real(value)), P::all(std::imag(value))};
  }
  static EIGEN_ALWAYS_INLINE Lanes load(const T* from) {
    return {P::load(from), is_complex<Scalar> ? P::load(from + P::width) : P::zero()};
  }
  EIGEN_ALWAYS_INLINE void store(T* to) const {
    real.store(to);
    if constexpr (is_complex<Scalar>) imaginary.store(to + P::width);
  }
  template <bool Flip>
  EIGEN_ALWAYS_INLINE Lanes conjugate_if() const {
    return {real, Flip ? -imaginary : imaginary};
  }
  /// This plus a b.
  EIGEN_ALWAYS_INLINE Lanes plus(const Lanes& a, const Lanes& b) const {
    if constexpr (is_complex<Scalar>) {
      return {multiply_add(a.real, b.real, multiply_add(-a.imaginary, b.imaginary, real)),
              multiply_add(a.real, b.imaginary, multiply_add(a.imaginary, b.real, imaginary))};
    } else {
      return {multiply_add(a.real, b.real, real), imaginary};
    }
  }
  /// This plus conj(a) b.
  EIGEN_ALWAYS_INLINE Lanes plus_inner(const Lanes& a, const Lanes& b) const {
    return plus(a.template conjugate_if<true>(), b);
  }
  /// The squared moduli, left in two halves that `energy` adds.
  EIGEN_ALWAYS_INLINE Lanes plus_square(const Lanes& a) const {
    return {multiply_add(a.real, a.real, real),
            is_complex<Scalar> ? multiply_add(a.imaginary, a.imaginary, imaginary) : imaginary};
  }
  EIGEN_ALWAYS_INLINE Scalar sum() const {
    return make_scalar<Scalar>(real.sum(), imaginary.sum());
  }
  EIGEN_ALWAYS_INLINE T energy() const { return (real + imaginary).sum(); }
};

}  // namespace jointdiag::matrix
