#pragma once

#include "jointdiag/core/random.hpp"
#include "jointdiag/cpd/first_order.hpp"
#include "jointdiag/cpd/levenberg_marquardt.hpp"

namespace jointdiag {

enum class CpMethod {
  automatic,  ///< A search on a compressed core, then Levenberg-Marquardt with corrected steps.
  als,        ///< Alternating least squares with an exact line search.
  ncg,        ///< Preconditioned nonlinear conjugate gradients with an exact line search.
  lm,         ///< Levenberg-Marquardt alone.
};

namespace cp {

/// One descent of a method on the whole tensor.
template <class Scalar>
Outcome run_method(CpMethod method, Misfit<Scalar>& misfit, Factors<Scalar>& factors,
                   const Descent<Scalar>& descent, double damping) {
  if (method == CpMethod::als) return alternating_least_squares(misfit, factors, descent);
  if (method == CpMethod::ncg) return nonlinear_conjugate_gradients(misfit, factors, descent);
  if (method == CpMethod::lm) return levenberg_marquardt(misfit, factors, descent, {1e-3, 0});
  // Correcting only the leading half of the modes takes no pass beyond those of the gradient.
  const bool plain = misfit.data().observed() == nullptr && !misfit.constraints().nonnegative;
  const Index n_corrected = plain ? misfit.contraction().halves().end_mode(0) : factors.order();
  return levenberg_marquardt(misfit, factors, descent, {damping, n_corrected});
}

/// A component that is zero in one mode is a saddle, which no method leaves. This turns its other
/// columns at random, which leaves the model as it is. Says whether there was such a component.
template <class Scalar>
bool turn_dead_components(Factors<Scalar>& factors, const Constraints& constraints,
                          Random& random) {
  const Matrix<Real<Scalar>> norms = factors.squared_norms(factors.entries);
  const auto& fixed = constraints.fixed;
  const Index first_free = std::find(fixed.begin(), fixed.end(), false) - fixed.begin();
  const auto peak = *std::max_element(norms.data(), norms.data() + norms.size());
  bool turned = false;
  for (Index r = 0; r < factors.rank(); ++r) {
    if (norms.row(r).minCoeff() > 0) continue;
    for (Index mode = first_free; mode < factors.order(); ++mode) {
      if (fixed[mode]) continue;
      const double size =
          mode == first_free ? 0 : std::sqrt((peak > 0 ? peak : 1) / factors.length(mode));
      const auto rows = factors.part(factors.entries, mode);
      for (Index i = 0; i < rows.cols; ++i) {
        rows(r, i) = static_cast<Real<Scalar>>(
            size * (random.uniform() - (constraints.nonnegative ? 0 : 0.3)));
      }
      turned = turned || mode != first_free;
    }
  }
  return turned;
}

/// Runs a method, and again while components have died on the way.
template <class Scalar>
Outcome descend(CpMethod method, Misfit<Scalar>& misfit, Factors<Scalar>& factors,
                Descent<Scalar> descent, double damping, Random& random) {
  constexpr int max_revivals = 3;
  const int budget = descent.max_iterations;
  Outcome outcome = run_method(method, misfit, factors, descent, damping);
  for (int revival = 0; revival < max_revivals; ++revival) {
    const int spent = outcome.n_iterations;
    const bool open = outcome.status == Status::converged && !misfit.is_nearly_exact(outcome.value);
    if (!open || spent == budget || !turn_dead_components(factors, misfit.constraints(), random))
      break;
    descent.max_iterations = budget - spent;
    outcome = run_method(method, misfit, factors, descent, damping);
    outcome.n_iterations += spent;
  }
  return outcome;
}

}  // namespace cp
}  // namespace jointdiag
