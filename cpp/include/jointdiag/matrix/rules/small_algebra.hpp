#pragma once

#include <optional>

#include "jointdiag/linalg/polynomial.hpp"
#include "jointdiag/matrix/packed_set.hpp"

// Closed forms on the few numbers that describe one pair.
namespace jointdiag::matrix {

template <class Scalar, std::size_t Size>
Scalar inner(const std::array<Scalar, Size>& a, const std::array<Scalar, Size>& b) {
  Scalar sum = 0;
  for (std::size_t i = 0; i < Size; ++i) sum += conjugate(a[i]) * b[i];
  return sum;
}

template <class Scalar, std::size_t Size>
Real<Scalar> real_inner(const std::array<Scalar, Size>& a, const std::array<Scalar, Size>& b) {
  return std::real(inner(a, b));
}

template <class Scalar, std::size_t Size>
std::array<Scalar, Size> times(const std::array<std::array<Scalar, Size>, Size>& matrix,
                               const std::array<Scalar, Size>& vector) {
  std::array<Scalar, Size> image{};
  for (std::size_t j = 0; j < Size; ++j) {
    for (std::size_t i = 0; i < Size; ++i) image[i] += matrix[i][j] * vector[j];
  }
  return image;
}

/// The weights of (R_ii, R_ij, R_ji, R_jj) in the entry x R y^+.
template <class Symmetry, class Scalar>
SmallVector<Scalar, 4> corner_weights(const SmallVector<Scalar, 2>& x,
                                      const SmallVector<Scalar, 2>& y) {
  const Scalar first = mirror<Symmetry>(y[0]);
  const Scalar second = mirror<Symmetry>(y[1]);
  return {x[0] * first, x[0] * second, x[1] * first, x[1] * second};
}

/// The real Gram matrix of three real-valued combinations of (R_ii, R_ij, R_ji, R_jj).
template <class Scalar>
SmallMatrix<Real<Scalar>, 3> gram_of(const SmallMatrix<Scalar, 4>& corner,
                                     const std::array<SmallVector<Scalar, 4>, 3>& combinations) {
  SmallMatrix<Real<Scalar>, 3> gram{};
  for (int b = 0; b < 3; ++b) {
    const auto image = times(corner, combinations[b]);
    for (int a = 0; a < 3; ++a) gram[a][b] = real_inner(combinations[a], image);
  }
  return gram;
}

template <class Scalar>
SmallVector<Scalar, 3> cross(const SmallVector<Scalar, 3>& a, const SmallVector<Scalar, 3>& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// A unit v with G v = lambda diag(`first_sign`, 1, 1) v, for the lambda of the given rank from
/// the smallest. G is Hermitian and semidefinite. Empty if the eigenvalue is repeated.
template <class Scalar>
std::optional<SmallVector<Scalar, 3>> eigenvector(SmallMatrix<Scalar, 3> gram, int rank,
                                                  Real<Scalar> first_sign = 1) {
  using T = Real<Scalar>;
  const T scale = std::real(gram[0][0] + gram[1][1] + gram[2][2]);
  if (!(scale > 0)) return std::nullopt;
  for (int a = 0; a < 3; ++a) {
    for (auto& entry : gram[a]) entry *= (a == 0 ? first_sign : 1) / scale;
  }
  const auto minor = [&](int a, int b) {
    return gram[a][a] * gram[b][b] - gram[a][b] * gram[b][a];
  };
  const auto normal = cross(gram[1], gram[2]);
  const Scalar determinant =
      gram[0][0] * normal[0] + gram[0][1] * normal[1] + gram[0][2] * normal[2];
  const Polynomial<3> characteristic{-std::real(determinant),
                                     std::real(minor(0, 1) + minor(0, 2) + minor(1, 2)),
                                     -std::real(gram[0][0] + gram[1][1] + gram[2][2]), 1};
  const Roots roots = real_roots(characteristic);
  double value = roots.values[std::min(rank, roots.count - 1)];
  // Rounding can hide a double root, which then lies beside the other at the middle of what is
  // left.
  const double twin = (-characteristic[2] - value) / 2;
  if (roots.count == 1 && (rank == 1 || (rank == 0) == (twin < value))) value = twin;
  SmallVector<Scalar, 3> vector{};
  // The Rayleigh quotient restores the digits that the closed form loses on a small eigenvalue.
  for (int round = 0; round < 2; ++round) {
    auto shifted = gram;
    for (int a = 0; a < 3; ++a) shifted[a][a] -= static_cast<T>(value);
    T largest = 0;
    for (int a = 0; a < 3; ++a) {
      const auto candidate = cross(shifted[a], shifted[(a + 1) % 3]);
      const T size = real_inner(candidate, candidate);
      if (size > largest) std::tie(largest, vector) = std::pair(size, candidate);
    }
    if (!(largest > abs2(4 * epsilon<T>))) return std::nullopt;
    for (auto& entry : vector) entry *= 1 / std::sqrt(largest);
    auto signed_vector = vector;
    signed_vector[0] *= first_sign;
    value = real_inner(signed_vector, times(gram, vector)) / real_inner(signed_vector, vector);
  }
  return vector;
}

/// The thesis's parameters of a pair: its rows become x = (1, u) and y = (l, 1 + l u).
template <class Scalar>
struct LuPair {
  Scalar u = 0;
  Scalar l = 0;

  SmallVector<Scalar, 2> x() const { return {1, u}; }
  SmallVector<Scalar, 2> y() const { return {l, Real<Scalar>(1) + l * u}; }
  SmallMatrix<Scalar, 2> transform() const { return {x(), y()}; }

  /// (3.115): rows of equal norm and the same determinant.
  SmallMatrix<Scalar, 2> balanced_transform() const {
    const auto w = std::sqrt(std::sqrt(real_inner(y(), y()) / real_inner(x(), x())));
    return {{{w, u * w}, {l / w, y()[1] / w}}};
  }

  /// (3.100): the pair with e proportional to (x0 y0, x0 y1 + x1 y0, x1 y1), if there is one.
  static LuPair from_symmetric_weights(const SmallVector<Scalar, 3>& e) {
    const Scalar discriminant = e[1] * e[1] - Real<Scalar>(4) * e[0] * e[2];
    if (abs2(discriminant) < 1e-32 || (!is_complex<Scalar> && std::real(discriminant) < 0))
      return {};
    Scalar root = std::sqrt(discriminant);
    if (std::real(conjugate(e[1]) * root) < 0) root = -root;
    return {Real<Scalar>(2) * e[2] / (e[1] + root), e[0] / root};
  }
};

}  // namespace jointdiag::matrix
