#pragma once

#include "jointdiag/separation/alphabets.hpp"

namespace jointdiag::separation {

/// The score -d log p / d conj(y) of one output, as a sum of features with real weights. A complex
/// output is first turned so that its pseudo-variance is real, which uncouples its two parts.
struct Score {
  static constexpr int max_features = 13;
  Point turn = 1;
  Point quartic = 1;  ///< The phase of <y^4>, after the turn.
  float inverse_median = 1;
  float power_limit = 0;  ///< Polynomials, which sub-Gaussian outputs get, are linear above this.
  SymbolModel symbols;
  std::array<float, max_features> weights{};
  std::array<double, 2> power{};        ///< Of each part of y.
  std::array<double, 2> information{};  ///< The power of each part of the score.
};

inline double total(const std::array<double, 2>& parts) { return parts[0] + parts[1]; }

/// The constants and the parts of y come first.
template <class Scalar>
constexpr int n_linear_features = 2 * n_parts<Scalar>;

/// Calls `visit(feature, its derivative in y)` for each feature of the turned output.
template <class Scalar, class Visit>
EIGEN_ALWAYS_INLINE void for_each_feature(const Score& score, const Alphabet& alphabet,
                                          Lanes<Scalar> y, const Visit& visit) {
  using L = Lanes<Scalar>;
  const auto constant = [](float value) { return Floats::all(value); };
  const Floats zero = Floats::zero();
  const Floats one = constant(1);
  visit(L{one, zero}, zero);
  if constexpr (is_complex<Scalar>) visit(L{zero, one}, zero);
  visit(L{y.re, zero}, constant(1.0F / L::parts));
  if constexpr (is_complex<Scalar>) visit(L{zero, y.im}, constant(0.5F));

  // y g(|y|^2), given g and the derivative of log g in log |y|^2.
  const auto radial = [&](Floats g, Floats exponent) {
    visit(y * g, g * multiply_add(exponent, constant(2.0F / L::parts), one));
  };
  const Floats power = y.power();
  const Floats relative = power * constant(score.inverse_median);
  const Floats sharp = rsqrt(constant(0.03F) + relative);
  const Floats smooth = rsqrt(one + relative);
  const Floats falling = one / (constant(4) + relative);
  radial(sharp, constant(-0.5F) * relative * sharp * sharp);
  radial(smooth, constant(-0.5F) * relative * smooth * smooth);
  radial(falling, -relative * falling);

  if constexpr (!is_complex<Scalar>) {  // Two off-centre steps describe skewness.
    unroll<2>([&](int side) {
      const Floats x = multiply_add(y.re, constant(3), constant(side == 0 ? -2.4F : 2.4F));
      const Floats root = rsqrt(multiply_add(x, x, one));
      visit(L{x * root, zero}, constant(3) * root * root * root);
    });
  }
  if (score.power_limit > 0) {
    const Floats first = min(power * constant(1 / score.power_limit), one);
    const Floats third = first * first * first;
    const Floats high = max(first, constant(0.15F));  // No product of two features is subnormal.
    const Floats eighth = (high * high * high * high) * (high * high * high * high);
    radial(first, one);
    radial(third, constant(3));
    radial(eighth, constant(8));
    const Floats edge = max(eighth, constant(1e-4F));
    radial(edge * edge * edge, constant(24));
    if constexpr (is_complex<Scalar>) visit((y * y * y).conjugate() * L::all(score.quartic), zero);
  }
  if (score.symbols.alphabet >= 0) {
    const auto seen = posterior(score.symbols, alphabet, y);
    visit(seen.error * L::all(score.symbols.gain),
          one - seen.variance * constant(1 / score.symbols.variance));
  }
}

inline const Alphabet& alphabet_of(const Score& score) {
  return alphabets()[std::clamp(score.symbols.alphabet, 0, n_alphabets - 1)];
}

template <class Scalar>
EIGEN_ALWAYS_INLINE Lanes<Scalar> evaluate(const Score& score, const Alphabet& alphabet,
                                           Lanes<Scalar> y) {
  using L = Lanes<Scalar>;
  if constexpr (is_complex<Scalar>) y = y * L::all(score.turn);
  L value = L::all(0);
  const float* weight = score.weights.data();
  for_each_feature(score, alphabet, y,
                   [&](L feature, Floats) { value += feature * Floats::all(*weight++); });
  return is_complex<Scalar> ? value * L::all(std::conj(score.turn)) : value;
}

}  // namespace jointdiag::separation
