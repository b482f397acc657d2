#pragma once

#include "jointdiag/matrix/options.hpp"
#include "jointdiag/matrix/rules/small_algebra.hpp"

namespace jointdiag::matrix {

/// The global minimizer of a sextic that falls at zero, if it is the minimum nearest to zero, as
/// it nearly always is. Newton's steps find that one, and its Taylor expansion shows it is global.
inline std::optional<double> nearest_minimum(const Polynomial<6>& line) {
  const auto slope = derivative(line);
  const auto curvature = derivative(slope);
  double step = -slope[0] / slope[1];
  for (int round = 0; round < 8; ++round) {
    const double change = evaluate(slope, step) / evaluate(curvature, step);
    step -= change;
    if (!(std::abs(change) <= 1e-5 * std::abs(step))) continue;
    Polynomial<6> taylor = line;
    for (int low = 0; low < 6; ++low) {
      for (int power = 5; power >= low; --power) taylor[power] += step * taylor[power + 1];
    }
    // The rise is t^6 times a quartic in 1 / t, which must be positive at its own minima.
    const Polynomial<4> rise{taylor[6], taylor[5], taylor[4], taylor[3], taylor[2]};
    if (!(taylor[2] > 0)) break;
    const double spare = 4 * taylor[2] * taylor[4] - abs2(taylor[3]);
    if (spare >= 0 && spare * taylor[6] >= abs2(taylor[5]) * taylor[2])
      return step;  // Two squares.
    const Roots turns = real_roots(derivative(rise));
    if (std::all_of(turns.begin(), turns.end(), [&](double at) { return evaluate(rise, at) >= 0; }))
      return step;
    break;
  }
  return std::nullopt;
}

/// The best step along a line whose cost is `line`, with no constant term.
inline double best_step(const Polynomial<6>& line, StepRule rule) {
  const auto slope = derivative(line);
  if (rule == StepRule::quintic) {
    if (const auto step = nearest_minimum(line)) return *step;
  }
  // Roots in 1 / step keep the small steps accurate. (3.86) drops the two highest terms.
  const Roots reciprocals =
      rule == StepRule::cubic
          ? real_roots(Polynomial<3>{slope[3], slope[2], slope[1], slope[0]})
          : real_roots(Polynomial<5>{slope[5], slope[4], slope[3], slope[2], slope[1], slope[0]});
  double best = 0;
  for (const double reciprocal : reciprocals) {
    if (std::abs(reciprocal) > 1e-8 && evaluate(line, 1 / reciprocal) < evaluate(line, best)) {
      best = 1 / reciprocal;
    }
  }
  return best;
}

/// Half of the off-diagonal energy that a pair can change, as a function of (u, l). Two small Gram
/// matrices hold it all, so an inner iteration costs the same for any size of set.
template <class Scalar, class Symmetry>
struct PairCriterion {
  using T = Real<Scalar>;
  using Pair = LuPair<Scalar>;
  SmallMatrix<Scalar, 4> corner;
  SmallMatrix<Scalar, 2> border;

  T cost(const Pair& at) const {
    const auto weights = corner_weights<Symmetry>(at.x(), at.y());
    return real_inner(weights, times(corner, weights)) + real_inner(at.x(), times(border, at.x())) +
           real_inner(at.y(), times(border, at.y()));
  }

  /// The derivatives in conj(u) and conj(l).
  Pair gradient(const Pair& at) const {
    const auto x = at.x();
    const auto y = at.y();
    const auto w = times(corner, corner_weights<Symmetry>(x, y));
    const Scalar along_x = w[2] * conjugate(mirror<Symmetry>(y[0])) +
                           w[3] * conjugate(mirror<Symmetry>(y[1])) + times(border, x)[1];
    auto along_y = times(border, y);
    for (int b = 0; b < 2; ++b) along_y[b] += mirror<Symmetry>(w[b] + w[2 + b] * conjugate(x[1]));
    return {along_x + conjugate(at.l) * along_y[1], inner(x, along_y)};
  }

  /// cost(at + step direction) - cost(at), whose derivative is (3.84).
  Polynomial<6> line(const Pair& at, const Pair& direction) const {
    const auto& [du, dl] = direction;
    const std::array<SmallVector<Scalar, 2>, 2> x{{at.x(), {0, du}}};
    const std::array<SmallVector<Scalar, 2>, 3> y{
        {at.y(), {dl, at.l * du + at.u * dl}, {0, dl * du}}};
    std::array<SmallVector<Scalar, 4>, 4> weights{};
    for (int a = 0; a < 2; ++a) {
      for (int b = 0; b < 3; ++b) {
        const auto term = corner_weights<Symmetry>(x[a], y[b]);
        for (int entry = 0; entry < 4; ++entry) weights[a + b][entry] += term[entry];
      }
    }
    Polynomial<6> polynomial{};
    const auto add_form = [&](const auto& gram, const auto& terms) {
      for (std::size_t b = 1; b < terms.size(); ++b) {
        const auto image = times(gram, terms[b]);
        for (std::size_t a = 0; a <= b; ++a) {
          polynomial[a + b] += (a == b ? 1 : 2) * real_inner(terms[a], image);
        }
      }
    };
    add_form(corner, weights);
    add_form(border, x);
    add_form(border, y);
    return polynomial;
  }

  /// Steepest descent with the best step along each line.
  Pair descend(Pair at, int n_steps, StepRule rule) const {
    double gained = 0;
    for (int round = 0; round < n_steps; ++round) {
      const Pair uphill = gradient(at);
      const T norm = std::sqrt(abs2(uphill.u) + abs2(uphill.l));
      if (!(norm > 0)) break;
      const Pair direction{uphill.u * (-1 / norm), uphill.l * (-1 / norm)};
      const auto polynomial = line(at, direction);
      const double step = best_step(polynomial, rule);
      at.u += static_cast<T>(step) * direction.u;
      at.l += static_cast<T>(step) * direction.l;
      const double gain = -evaluate(polynomial, step);
      gained += gain;
      if (gain <= epsilon<T> * gained) break;
    }
    return at;
  }
};

}  // namespace jointdiag::matrix
