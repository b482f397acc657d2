#pragma once

#include "jointdiag/separation/alphabets.hpp"

namespace jointdiag::separation {

/// The score -d log p / d conj(y) of one output, as a sum of features with real weights. A complex
/// output is first turned so that its pseudo-variance is real, which uncouples its two parts.
struct Score {
  static constexpr int max_features = 13;
  Point turn = 1;
  Point quartic = 1;        ///< The phase of <y^4>, after the turn.
  Point centre = 0;         ///< Of the features for peaks, after the turn.
  float inverse_width = 1;  ///< Of the squared mean modulus, which heavy tails hardly sway.
  float power_limit = 0;    ///< Polynomials, which sub-Gaussian outputs get, are linear above this.
  SymbolModel symbols;
  std::array<float, max_features> weights{};
  double non_gaussianity = 0;
  std::array<double, 2> power{};        ///< Of each part of y.
  std::array<double, 2> information{};  ///< The power of each part of the score.
};

/// Symbols with less noise need no other feature, and would make the others collinear.
constexpr float clean_symbols = 0.025F;

inline double total(const std::array<double, 2>& parts) { return parts[0] + parts[1]; }

/// The constants and the parts of y come first.
template <class Scalar>
constexpr int n_linear_features = 2 * n_parts<Scalar>;

namespace detail {

/// Visits y g(|y|^2), given g and the derivative of log g in log |y|^2.
template <class Scalar, class Visit>
EIGEN_ALWAYS_INLINE void visit_radial(Lanes<Scalar> y, Floats g, Floats exponent,
                                      const Visit& visit) {
  visit(y * g, g * multiply_add(exponent, Floats::all(2.0F / n_parts<Scalar>), Floats::all(1)));
}

/// Features for peaked and skewed laws.
template <class Scalar, class Visit>
EIGEN_ALWAYS_INLINE void visit_saturating(const Score& score, Lanes<Scalar> y, const Visit& visit) {
  const Floats one = Floats::all(1);
  const Floats relative = y.power() * Floats::all(score.inverse_width);
  const Floats sharp = rsqrt(Floats::all(0.03F) + relative);
  const Floats smooth = rsqrt(one + relative);
  const Floats falling = one / (Floats::all(4) + relative);
  visit_radial(y, sharp, Floats::all(-0.5F) * relative * sharp * sharp, visit);
  visit_radial(y, smooth, Floats::all(-0.5F) * relative * smooth * smooth, visit);
  visit_radial(y, falling, -relative * falling, visit);
  if constexpr (!is_complex<Scalar>) {
    for (const float shift : {-2.4F, 2.4F}) {
      const Floats x = multiply_add(y.re, Floats::all(3), Floats::all(shift));
      const Floats root = rsqrt(multiply_add(x, x, one));
      visit(Lanes<Scalar>{x * root, Floats::zero()}, Floats::all(3) * root * root * root);
    }
  }
}

/// Features for flat laws with an edge. Floors keep the products of any two from being subnormal.
template <class Scalar, class Visit>
EIGEN_ALWAYS_INLINE void visit_polynomials(const Score& score, Lanes<Scalar> y,
                                           const Visit& visit) {
  const auto square = [](Floats x) { return x * x; };
  const Floats first = min(y.power() * Floats::all(1 / score.power_limit), Floats::all(1));
  const Floats eighth = square(square(square(max(first, Floats::all(0.15F)))));
  const Floats edge = max(eighth, Floats::all(1e-4F));
  visit_radial(y, first, Floats::all(1), visit);
  visit_radial(y, square(first) * first, Floats::all(3), visit);
  visit_radial(y, eighth, Floats::all(8), visit);
  visit_radial(y, square(edge) * edge, Floats::all(24), visit);
  if constexpr (is_complex<Scalar>) {
    visit((y * y * y).conjugate() * Lanes<Scalar>::all(score.quartic), Floats::zero());
  }
}

}  // namespace detail

/// Calls `visit(feature, its derivative in y)` for each feature of the turned output.
template <class Scalar, class Visit>
EIGEN_ALWAYS_INLINE void for_each_feature(const Score& score, const Alphabet& alphabet,
                                          Lanes<Scalar> y, const Visit& visit) {
  using L = Lanes<Scalar>;
  const Floats zero = Floats::zero();
  const Floats one = Floats::all(1);
  visit(L{one, zero}, zero);
  if constexpr (is_complex<Scalar>) visit(L{zero, one}, zero);
  visit(L{y.re, zero}, Floats::all(1.0F / L::parts));
  if constexpr (is_complex<Scalar>) visit(L{zero, y.im}, Floats::all(0.5F));
  if (score.symbols.variance > clean_symbols) {
    detail::visit_saturating(score, y - L::all(score.centre), visit);
    if (score.power_limit > 0) detail::visit_polynomials(score, y, visit);
  }
  if (score.symbols.alphabet >= 0) {
    const auto seen = posterior(score.symbols, alphabet, y);
    visit(seen.error * L::all(score.symbols.gain),
          one - seen.variance * Floats::all(1 / score.symbols.variance));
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
