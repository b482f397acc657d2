#pragma once

#include <utility>

#include "jointdiag/core/types.hpp"

namespace jointdiag {

/// One vector register of `float` or `double`, as wide as the compiler flags allow.
/// This is the only place that names Eigen's packet functions.
template <class T>
struct Pack {
  using Raw = typename Eigen::internal::packet_traits<T>::type;
  static constexpr Index width = Eigen::internal::packet_traits<T>::size;
  Raw raw;

  static EIGEN_ALWAYS_INLINE Pack all(T value) { return {Eigen::internal::pset1<Raw>(value)}; }
  static EIGEN_ALWAYS_INLINE Pack zero() { return all(0); }
  static EIGEN_ALWAYS_INLINE Pack load(const T* from) {
    return {Eigen::internal::ploadu<Raw>(from)};
  }
  EIGEN_ALWAYS_INLINE void store(T* to) const { Eigen::internal::pstoreu(to, raw); }
  EIGEN_ALWAYS_INLINE T sum() const { return Eigen::internal::predux(raw); }
  EIGEN_ALWAYS_INLINE T largest() const { return Eigen::internal::predux_max(raw); }

  /// The least multiple of the width that holds `count` numbers.
  static constexpr Index padded(Index count) { return (count + width - 1) / width * width; }

#define JOINTDIAG_UNARY(name, function) \
  friend EIGEN_ALWAYS_INLINE Pack name(Pack a) { return {Eigen::internal::function(a.raw)}; }
#define JOINTDIAG_BINARY(name, function)                 \
  friend EIGEN_ALWAYS_INLINE Pack name(Pack a, Pack b) { \
    return {Eigen::internal::function(a.raw, b.raw)};    \
  }
  JOINTDIAG_UNARY(operator-, pnegate)
  JOINTDIAG_UNARY(abs, pabs)
  JOINTDIAG_UNARY(sqrt, psqrt)
  JOINTDIAG_UNARY(rsqrt, prsqrt)
  JOINTDIAG_UNARY(exp, pexp)
  JOINTDIAG_UNARY(log, plog)
  JOINTDIAG_BINARY(operator+, padd)
  JOINTDIAG_BINARY(operator-, psub)
  JOINTDIAG_BINARY(operator*, pmul)
  JOINTDIAG_BINARY(operator/, pdiv)
  JOINTDIAG_BINARY(min, pmin)
  JOINTDIAG_BINARY(max, pmax)
#undef JOINTDIAG_UNARY
#undef JOINTDIAG_BINARY

  /// a b + c.
  friend EIGEN_ALWAYS_INLINE Pack multiply_add(Pack a, Pack b, Pack c) {
    return {Eigen::internal::pmadd(a.raw, b.raw, c.raw)};
  }
  EIGEN_ALWAYS_INLINE Pack& operator+=(Pack other) { return *this = *this + other; }
};

namespace detail {
template <class Body, int... Indices>
EIGEN_ALWAYS_INLINE void call_each(const Body& body, std::integer_sequence<int, Indices...>) {
  (body(Indices), ...);
}
}  // namespace detail

/// Calls `body(i)` for each i below `Count` with no loop, so that arrays of packs stay in
/// registers.
template <int Count, class Body>
EIGEN_ALWAYS_INLINE void unroll(const Body& body) {
  detail::call_each(body, std::make_integer_sequence<int, Count>());
}

}  // namespace jointdiag
