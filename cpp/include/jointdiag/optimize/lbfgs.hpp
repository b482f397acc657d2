#pragma once

#include <array>
#include <deque>
#include <utility>

#include "jointdiag/linalg/dot.hpp"

namespace jointdiag {

/// The memory of L-BFGS, which corrects a preconditioner by the latest steps.
template <class Dense>
class Lbfgs {
 public:
  bool empty() const { return pairs_.empty(); }
  void clear() { pairs_.clear(); }

  /// Ignores a step along which the gradient did not grow.
  void remember(Dense step, Dense gradient_change) {
    const double curvature = real_dot(step, gradient_change);
    if (!(curvature > 0)) return;
    if (pairs_.size() == depth) pairs_.pop_back();
    pairs_.push_front({std::move(step), std::move(gradient_change), curvature});
  }

  /// The inverse Hessian times `gradient`. `precondition` works in place.
  template <class Precondition>
  Dense solve(Dense gradient, const Precondition& precondition) const {
    using T = Real<typename Dense::Scalar>;
    std::array<double, depth> shares{};
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      shares[i] = real_dot(pairs_[i].step, gradient) / pairs_[i].curvature;
      gradient -= static_cast<T>(shares[i]) * pairs_[i].change;
    }
    precondition(gradient);
    for (std::size_t i = pairs_.size(); i-- > 0;) {
      const double back = real_dot(pairs_[i].change, gradient) / pairs_[i].curvature;
      gradient += static_cast<T>(shares[i] - back) * pairs_[i].step;
    }
    return gradient;
  }

 private:
  static constexpr std::size_t depth = 7;
  struct Pair {
    Dense step;
    Dense change;
    double curvature;
  };
  std::deque<Pair> pairs_;  // Newest first.
};

}  // namespace jointdiag
