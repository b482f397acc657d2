#pragma once

#include <Eigen/Core>
#include <complex>
#include <limits>
#include <stdexcept>
#include <type_traits>

namespace jointdiag {

using Index = Eigen::Index;

template <class Scalar>
using Real = typename Eigen::NumTraits<std::remove_const_t<Scalar>>::Real;

template <class Scalar>
constexpr bool is_complex = Eigen::NumTraits<std::remove_const_t<Scalar>>::IsComplex != 0;

/// Real numbers per scalar.
template <class Scalar>
constexpr int n_parts = is_complex<Scalar> ? 2 : 1;

/// The single-precision type of the same field.
template <class Scalar>
using Single = std::conditional_t<is_complex<Scalar>, std::complex<float>, float>;

template <class Scalar>
constexpr Real<Scalar> epsilon = std::numeric_limits<Real<Scalar>>::epsilon();

template <class Scalar>
using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;

template <class Scalar>
using RowMatrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class Scalar>
using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;

/// Unlike std::conj, keeps a real number real.
template <class Scalar>
Scalar conjugate(Scalar value) {
  return Eigen::numext::conj(value);
}

/// The squared modulus.
template <class Scalar>
Real<Scalar> abs2(Scalar value) {
  return Eigen::numext::abs2(value);
}

/// A scalar from its parts; a real one drops the second.
template <class Scalar>
Scalar make_scalar(Real<Scalar> real, [[maybe_unused]] Real<Scalar> imaginary) {
  if constexpr (is_complex<Scalar>) {
    return {real, imaginary};
  } else {
    return real;
  }
}

/// Refuses bad input.
inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

}  // namespace jointdiag
