#pragma once

#include "jointdiag/cpd/gauss_newton.hpp"
#include "jointdiag/cpd/line_search.hpp"
#include "jointdiag/cpd/stopping.hpp"

namespace jointdiag::cp {

/// Alternating least squares. Each sweep is extended by an exact line search along its own change.
template <class Scalar>
Outcome alternating_least_squares(Misfit<Scalar>& misfit, Factors<Scalar>& factors,
                                  const Descent<Scalar>& descent) {
  Stopping<Scalar> stopping(misfit, descent, misfit.value(factors));
  Factors<Scalar> next = factors;
  Matrix<Scalar> change;
  while (stopping.running()) {
    if (stopping.outcome().n_iterations % 16 == 1) next.balance(misfit.constraints().fixed);
    change = next.entries;
    double value = misfit.sweep(next, next.order());
    if (!(value < stopping.value())) {  // Only rounding errors can defeat a sweep.
      stopping.stay(factors, true);
      break;
    }
    change = next.entries - change;
    // The first sweep comes from afar, and says nothing of the way ahead.
    if (stopping.outcome().n_iterations > 0) value = search_line(misfit, next, value, change);
    factors.entries = next.entries;
    stopping.advance(factors, value, stopping.value() - value);
  }
  return stopping.outcome();
}

/// Nonlinear conjugate gradients (Polak-Ribiere) with an exact line search, preconditioned by the
/// normal matrix of each mode.
template <class Scalar>
Outcome nonlinear_conjugate_gradients(Misfit<Scalar>& misfit, Factors<Scalar>& factors,
                                      const Descent<Scalar>& descent) {
  factors.balance(misfit.constraints().fixed);
  Stopping<Scalar> stopping(misfit, descent, misfit.value(factors));
  Curvature<Scalar> curvature;
  Matrix<Scalar> downhill;
  Matrix<Scalar> last_downhill;
  Matrix<Scalar> scaled = factors.entries;
  Matrix<Scalar> direction = factors.entries;
  double last_slope = 0;
  while (stopping.running()) {
    misfit.descent(factors, downhill);
    const AllowedSteps<Scalar> allowed(misfit.constraints(), factors, downhill);
    allowed.project(downhill);
    curvature.linearize(factors, misfit.gramians(), 1);
    curvature.damp(1e-4);
    curvature.precondition(downhill, scaled);
    const double slope = real_dot(downhill, scaled);
    const double memory =
        last_slope > 0 ? std::max(0.0, slope - real_dot(last_downhill, scaled)) / last_slope : 0;
    add_scaled(scaled, direction, memory);
    direction.swap(scaled);
    allowed.project(direction);
    const double value = search_line(misfit, factors, stopping.value(), direction);
    const double gain = stopping.value() - value;
    // A poor direction gains little anywhere, so the slope must vanish too, unless a fresh one
    // fails.
    stopping.advance(factors, value, gain == 0 && memory == 0 ? 0 : std::max(gain, slope));
    last_slope = gain > slope / 100 ? slope : 0;  // Zero forgets the earlier directions.
    last_downhill.swap(downhill);
  }
  return stopping.outcome();
}

}  // namespace jointdiag::cp
