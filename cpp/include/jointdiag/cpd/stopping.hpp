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
  /// The tolerance once it creeps. Where the model only approximates the data there may be no
  /// minimum to reach, and each further digit would take ever more iterations.
  double creeping_tolerance;
  int max_iterations;
  /// Sees the value and the factors after each iteration; returning true stops.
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
    return gain <= std::max(descent_.tolerance * value(), misfit_.resolution()) ||
           misfit_.is_exact(value());
  }

  /// The ratio of the gain of reaching `value` to the gain before, if there was one.
  std::optional<double> rate_to(double value) const {
    if (last_gain_ == 0) return std::nullopt;
    return (outcome_.value - value) / last_gain_;
  }

  /// Ends an iteration that reached `factors`, just evaluated. `remaining` estimates the gain left.
  void advance(const Factors<Scalar>& factors, double value, double remaining) {
    const double rate = rate_to(value).value_or(1);
    last_gain_ = outcome_.value - value;
    outcome_.value = value;
    outcome_.cancellation = misfit_.cancellation();
    finish_iteration(factors, negligible(remaining) || creeps(last_gain_, rate));
  }

  /// Ends an iteration that left `factors` as they were.
  void stay(const Factors<Scalar>& factors, bool converged) {
    finish_iteration(factors, converged);
  }

  void stall() {
    if (outcome_.status == Status::iteration_limit) outcome_.status = Status::stalled;
  }

 private:
  bool creeps(double gain, double rate) {
    n_slow_ += rate > 0.3 ? 1 : 0;
    const double slack = outcome_.cancellation > cancellation_limit ? 10 : 1;
    // Growing gains mean that the descent is leaving a plateau.
    return n_slow_ >= 3 && rate < 1.5 && gain < slack * descent_.creeping_tolerance * value();
  }

  void finish_iteration(const Factors<Scalar>& factors, bool converged) {
    check_interrupt();
    ++outcome_.n_iterations;
    if (converged) outcome_.status = Status::converged;
    if (descent_.observe(value(), factors)) outcome_.status = Status::stopped;
  }

  const Misfit<Scalar>& misfit_;
  const Descent<Scalar>& descent_;
  Outcome outcome_;
  double last_gain_ = 0;
  int n_slow_ = 0;
};

}  // namespace jointdiag::cp
