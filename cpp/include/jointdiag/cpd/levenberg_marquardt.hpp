#pragma once

#include "jointdiag/cpd/gauss_newton.hpp"
#include "jointdiag/cpd/stopping.hpp"

namespace jointdiag::cp {

struct MarquardtOptions {
  /// The first damping, relative to the largest diagonal entry of the Gauss-Newton matrix.
  double damping = 1e-6;
  /// How many leading modes are solved for after each step. That bends the step back into a curved
  /// valley, and so saves most of the iterations where components are nearly collinear.
  Index n_corrected = 0;
};

/// Levenberg-Marquardt from `factors`, which it improves in place.
template <class Scalar>
Outcome levenberg_marquardt(Misfit<Scalar>& misfit, Factors<Scalar>& factors,
                            const Descent<Scalar>& descent, const MarquardtOptions& options) {
  const Constraints& constraints = misfit.constraints();
  const auto settle = [&](Factors<Scalar>& point) {
    constraints.clip(point);
    point.balance(constraints.fixed);
    return options.n_corrected > 0 ? misfit.sweep(point, options.n_corrected) : misfit.value(point);
  };
  Stopping<Scalar> stopping(misfit, descent, settle(factors));
  GaussNewton<Scalar> system(misfit);
  Factors<Scalar> trial = factors;
  double damping = options.damping;
  double growth = 2;
  for (bool moved = true; stopping.running();) {
    if (misfit.is_exact(stopping.value())) {
      stopping.stay(factors, true);
      break;
    }
    if (moved) system.linearize(factors);
    const double predicted = system.solve(damping * system.scale());
    if (stopping.negligible(predicted) && (!moved || damping < 1e-2)) {
      stopping.stay(factors, true);
      break;
    }
    trial.entries = factors.entries;
    add_scaled(trial.entries, system.step(), 1);
    const double value = settle(trial);
    moved = value < stopping.value();
    if (moved) {
      const double agreement = 2 * (stopping.value() - value) / predicted - 1;
      damping *= std::clamp(1 - agreement * agreement * agreement, 0.1, 2.0);
      damping = std::max<double>(damping, 64 * epsilon<Scalar>);
      growth = 2;
      factors.entries.swap(trial.entries);
      const bool diverging = misfit.cancellation() > cancellation_limit;
      stopping.advance(factors, value, diverging ? 1e4 : 1e2);
    } else {
      damping *= growth * 2;
      growth *= 2;
      stopping.stay(factors, false);
      if (damping > 1 / epsilon<Scalar>) stopping.stall();
    }
  }
  return stopping.outcome();
}

}  // namespace jointdiag::cp
