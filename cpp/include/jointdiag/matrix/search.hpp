#pragma once

#include "jointdiag/matrix/coordinates.hpp"

namespace jointdiag::matrix {

/// What the stages of one solve share: the budget of iterations, the stopping rule and the history.
template <class Scalar>
class Search {
 public:
  Search(const MatrixSet<Scalar>& set, const Control& control,
         const Coordinates<Scalar>& coordinates, const Callback<Matrix<Scalar>>& callback)
      : set_(set), control_(control), coordinates_(coordinates), callback_(callback) {}

  /// A search with a budget of its own, which neither the history nor the callback sees.
  Search aside() const {
    static const Callback<Matrix<Scalar>> silent;
    return {set_, control_, coordinates_, silent};
  }

  /// Whether no further step may be taken.
  bool is_over() const {
    return report_.status == Status::stopped ||
           report_.n_iterations() >= control_.max_iterations.value_or(1000);
  }

  /// Steps of this root mean square end a stage.
  double tolerance() const { return control_.tolerance.value_or(default_tolerance); }

  /// The share of the statistical error below which steps no longer matter. A caller's own
  /// tolerance is taken literally.
  double negligible(double share) const { return control_.tolerance ? 0 : share; }

  /// `energy` may come from a sample of the set. A callback is worth the pass over all of it.
  void record(const Estimate<Scalar>& estimate, const Matrix<Real<Scalar>>& energy) {
    const double residual =
        callback_ ? coordinates_.residual(estimate.mixing,
                                          run_pass(set_, estimate.rows, set_.count).energy)
                  : coordinates_.residual(estimate.mixing, energy);
    report_.record(residual, callback_, [&] { return coordinates_.rows(estimate.rows); });
    last_determinant_ = estimate.log_determinant;
  }

  int n_iterations() const { return report_.n_iterations(); }

  /// Closes the history with the residual of a fit whose moments cover every matrix.
  Report finish(const Fit<Scalar>& fit) {
    const bool recorded =
        !report_.history.empty() && last_determinant_ == fit.estimate.log_determinant;
    const bool over = is_over();
    if (!recorded && (!over || report_.history.empty())) record(fit.estimate, fit.moments.energy);
    report_.residual = coordinates_.residual(fit.estimate.mixing, fit.moments.energy);
    report_.history.back() = report_.residual;
    if (report_.status != Status::stopped) {
      report_.status = fit.converged ? Status::converged
                       : over        ? Status::iteration_limit
                                     : Status::stalled;
    }
    return std::move(report_);
  }

  static constexpr double default_tolerance = std::is_same_v<Real<Scalar>, float> ? 1e-5 : 1e-8;

 private:
  MatrixSet<Scalar> set_;
  const Control& control_;
  const Coordinates<Scalar>& coordinates_;
  const Callback<Matrix<Scalar>>& callback_;
  Report report_;
  double last_determinant_ = 0;  // Tells whether the result is the estimate last recorded.
};

}  // namespace jointdiag::matrix
