#pragma once

#include "jointdiag/core/control.hpp"
#include "jointdiag/cpd/misfit.hpp"

namespace jointdiag::cp {

/// From this ratio of the norm of the weights to that of the model, components cancel each other.
constexpr double cancellation_limit = 5;

/// The relative decrease of the squared error that may be left.
template <class Scalar>
constexpr double default_tolerance = std::max<double>(1e-9, 8 * epsilon<Scalar>);

/// How one descent is run and watched.
template <class Scalar>
struct Descent {
  double tolerance;
  int max_iterations;
  /// If set, sees the value and the factors after each iteration; returning true stops.
  std::function<bool(double, const Factors<Scalar>&)> observe;
};

/// How one descent ended.
struct Outcome {
  Status status = Status::iteration_limit;
  double value = 0;
  int n_iterations = 0;
  double cancellation = 1;
};

/// Counts the iterations of a descent and decides when it ends.
template <class Scalar>
class Stopping {
 public:
  Stopping(const Misfit<Scalar>& misfit, const Descent<Scalar>& descent, double value)
      : misfit_(misfit),
        descent_(descent),
        outcome_{Status::iteration_limit, value, 0, misfit.cancellation()} {}

  bool running() const {
    return outcome_.status == Status::iteration_limit &&
           outcome_.n_iterations < descent_.max_iterations;
  }
  double value() const { return outcome_.value; }
  const Outcome& outcome() const { return outcome_; }

  /// Whether a decrease of this size is not worth seeking.
  bool negligible(double gain) const {
    return !(gain > std::max(descent_.tolerance * value(), misfit_.resolution())) ||
           misfit_.is_exact(value());
  }

  /// Ends an iteration that reached `factors`, just evaluated. `slack` loosens the tolerance.
  void advance(const Factors<Scalar>& factors, double value, double slack = 1) {
    const double gain = outcome_.value - value;
    // While gains shrink fast, the next one stands for all that is left.
    const double rate = last_gain_ > 0 ? gain / last_gain_ : 1;
    const double remaining = gain * std::clamp(2 * rate, 2e-3, 1.0);
    last_gain_ = gain;
    outcome_.value = value;
    outcome_.cancellation = misfit_.cancellation();
    const bool creeping = rate > 0.25;
    finish_iteration(factors, negligible(creeping ? remaining / slack : remaining) &&
                                  (rate <= 1.5 || negligible(remaining)));
  }

  /// Ends an iteration that left `factors` as they were.
  void stay(const Factors<Scalar>& factors, bool converged) {
    finish_iteration(factors, converged);
  }

  void stall() {
    if (outcome_.status == Status::iteration_limit) outcome_.status = Status::stalled;
  }

 private:
  void finish_iteration(const Factors<Scalar>& factors, bool converged) {
    check_interrupt();
    ++outcome_.n_iterations;
    if (converged) outcome_.status = Status::converged;
    if (descent_.observe && descent_.observe(value(), factors)) outcome_.status = Status::stopped;
  }

  const Misfit<Scalar>& misfit_;
  const Descent<Scalar>& descent_;
  Outcome outcome_;
  double last_gain_ = 0;
};

}  // namespace jointdiag::cp
