#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace jointdiag {

/// Coefficients, from the constant up.
template <int Degree>
using Polynomial = std::array<double, Degree + 1>;

/// At most five real roots, rising.
struct Roots {
  std::array<double, 5> values{};
  int count = 0;

  void add(double root) { values[count++] = root; }
  const double* begin() const { return values.data(); }
  const double* end() const { return values.data() + count; }
};

template <std::size_t Size>
double evaluate(const std::array<double, Size>& polynomial, double x) {
  double value = polynomial[Size - 1];
  for (std::size_t power = Size - 1; power-- > 0;) value = value * x + polynomial[power];
  return value;
}

template <std::size_t Size>
std::array<double, Size - 1> derivative(const std::array<double, Size>& polynomial) {
  std::array<double, Size - 1> slope{};
  for (std::size_t power = 1; power < Size; ++power) {
    slope[power - 1] = static_cast<double>(power) * polynomial[power];
  }
  return slope;
}

/// In closed form. The leading coefficient is not zero; errors are relative to the largest root.
inline Roots real_roots(const Polynomial<3>& cubic) {
  const double shift = cubic[2] / cubic[3] / 3;
  const double linear = cubic[1] / cubic[3];
  const double q = shift * shift - linear / 3;
  const double r = shift * (shift * shift - linear / 2) + cubic[0] / cubic[3] / 2;
  Roots roots;
  if (q > 0 && r * r <= q * q * q) {
    const double radius = std::sqrt(q);
    const double cosine = std::cos(std::acos(std::clamp(r / (q * radius), -1.0, 1.0)) / 3);
    const double sine = std::sqrt(3 * (1 - cosine * cosine));
    for (const double root : {-2 * cosine, cosine - sine, cosine + sine}) {
      roots.add(radius * root - shift);
    }
  } else {
    const double a = -std::copysign(std::cbrt(std::abs(r) + std::sqrt(r * r - q * q * q)), r);
    roots.add(a + (a == 0 ? 0 : q / a) - shift);
  }
  return roots;
}

/// The root where a monotone stretch changes sign: Newton's steps, or halving when they leave it.
template <std::size_t Size>
double bracketed_root(const std::array<double, Size>& polynomial, double low, double high) {
  const auto slope = derivative(polynomial);
  const bool rising = evaluate(polynomial, low) < 0;
  double x = (low + high) / 2;
  for (int iteration = 0; iteration < 100; ++iteration) {
    const double value = evaluate(polynomial, x);
    ((value < 0) == rising ? low : high) = x;
    const double next = x - value / evaluate(slope, x);
    if (std::abs(next - x) <= 1e-9 * std::abs(x)) return next;
    x = next > low && next < high ? next : (low + high) / 2;
  }
  return x;
}

/// Degree four or five: the roots of odd multiplicity, which those of the derivative separate.
template <std::size_t Size>
Roots real_roots(const std::array<double, Size>& polynomial) {
  static_assert(Size == 5 || Size == 6);
  double bound = 0;  // Fujiwara's.
  for (std::size_t gap = 1; gap < Size; ++gap) {
    const double ratio = std::abs(polynomial[Size - 1 - gap] / polynomial[Size - 1]);
    bound = std::max(bound, 2 * std::pow(ratio, 1 / static_cast<double>(gap)));
  }
  Roots ends = real_roots(derivative(polynomial));
  ends.add(bound);
  Roots roots;
  double low = -bound;
  for (const double high : ends) {
    if ((evaluate(polynomial, low) < 0) != (evaluate(polynomial, high) < 0)) {
      roots.add(bracketed_root(polynomial, low, high));
    }
    low = high;
  }
  return roots;
}

}  // namespace jointdiag
