#pragma once

#include "jointdiag/cpd/gauss_newton.hpp"
#include "jointdiag/cpd/stopping.hpp"

namespace jointdiag::cp {

struct MarquardtOptions {
  /// The first damping, relative to the diagonal of the Gauss-Newton matrix.
  double damping = 1e-6;
  /// How many leading modes are solved for after each step. That bends the step back into a curved
  /// valley, and so saves most of the iterations where components are nearly collinear.
  Index n_corrected = 0;
};

/// Nielsen's rule for the damping.
class Damping {
 public:
  Damping(double first, double floor) : value_(first), floor_(floor) {}

  double value() const { return value_; }
  bool is_overwhelming() const { return value_ * floor_ > 1; }

  /// `ratio` is the gain over its prediction.
  void accept(double ratio) {
    const double agreement = 2 * ratio - 1;
    value_ = std::max(value_ * std::clamp(1 - agreement * agreement * agreement, 0.1, 2.0), floor_);
    growth_ = 2;
  }

  /// Damping far below the `curvature` along the failed step would only repeat that step.
  void reject(double curvature) {
    value_ = std::max(value_ * growth_, 0.3 * curvature);
    growth_ *= 2;
  }

 private:
  double value_;
  double floor_;
  double growth_ = 2;
};

/// Gauss-Newton ignores the curvature of a large residual, and then takes many short steps in one
/// direction. While they gain more than predicted, each also repeats a growing share of the last.
template <class Scalar>
class Momentum {
 public:
  bool is_active() const { return n_short_ > 0; }
  void stop() { n_short_ = 0; }

  void push(Matrix<Scalar>& entries) const {
    if (is_active()) add_scaled(entries, last_move_, std::min(n_short_ / (n_short_ + 2.0), 0.9));
  }

  void accept(double ratio, const Matrix<Scalar>& from, const Matrix<Scalar>& to) {
    n_short_ = ratio > (is_active() ? 1.2 : 1.4) ? n_short_ + 1 : 0;
    if (is_active()) last_move_ = to - from;
  }

 private:
  Matrix<Scalar> last_move_;
  int n_short_ = 0;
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
  Factors<Scalar> trial;
  Damping damping(options.damping, 64 * epsilon<Scalar>);
  Momentum<Scalar> momentum;
  for (bool moved = true; stopping.running();) {
    const bool exact = misfit.is_exact(stopping.value());
    if (moved && !exact) system.linearize(factors);
    const double predicted = exact ? 0 : system.solve(damping.value());
    // Heavy damping alone can make a step look worthless, unless a lighter one has just failed.
    if (exact || (stopping.negligible(predicted) && (!moved || damping.value() < 1e-2))) {
      stopping.stay(factors, true);
      break;
    }
    trial = factors;
    add_scaled(trial.entries, system.step(), 1);
    momentum.push(trial.entries);
    const double value = std::isfinite(predicted) ? settle(trial) : stopping.value();
    moved = value < stopping.value();
    if (moved) {
      const double ratio = (stopping.value() - value) / predicted;
      damping.accept(ratio);
      momentum.accept(ratio, factors.entries, trial.entries);
      factors.entries.swap(trial.entries);
      // While gains shrink fast, the next one stands for all that is left. A model that explains
      // little may instead be on the plateau around zero.
      const double rate = stopping.rate_to(value).value_or(std::abs(ratio - 1));
      const bool on_plateau = value > 0.9 * misfit.data().energy();
      const double share = on_plateau ? 1 : std::clamp(2 * rate, 2e-3, 1.0);
      stopping.advance(factors, value, share * (stopping.value() - value));
    } else {
      if (!momentum.is_active()) damping.reject(predicted / system.step_energy());
      momentum.stop();
      stopping.stay(factors, false);
      if (damping.is_overwhelming()) stopping.stall();
    }
  }
  return stopping.outcome();
}

}  // namespace jointdiag::cp
