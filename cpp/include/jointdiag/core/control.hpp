#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "jointdiag/core/interrupt.hpp"

namespace jointdiag {

/// Why a solver returned.
enum class Status {
  converged,
  iteration_limit,
  stalled,         ///< The iteration stopped making progress short of its tolerance.
  stopped,         ///< The callback asked for it.
  rank_deficient,  ///< The data has fewer dimensions than the solver needs.
};

/// The options of every solver. An empty value means the method's own default.
struct Control {
  std::optional<double> tolerance;
  std::optional<int> max_iterations;
  int n_threads = 1;
};

/// Runs after each iteration; returning true stops the solver.
template <class Estimate>
using Callback = std::function<bool(int n_iterations, double residual, const Estimate& estimate)>;

/// How a search ended.
struct Report {
  Status status = Status::iteration_limit;
  double residual = 0;
  std::vector<double> history;  ///< The residual after each iteration.

  bool converged() const { return status == Status::converged; }
  int n_iterations() const { return static_cast<int>(history.size()); }

  /// Ends an iteration, and says whether the callback stops the search.
  /// `make_estimate` runs only when there is a callback to see it.
  template <class Estimate, class MakeEstimate>
  bool record(double value, const Callback<Estimate>& callback, const MakeEstimate& make_estimate) {
    check_interrupt();
    residual = value;
    history.push_back(value);
    if (!callback || !callback(n_iterations(), value, make_estimate())) return false;
    status = Status::stopped;
    return true;
  }
};

}  // namespace jointdiag
