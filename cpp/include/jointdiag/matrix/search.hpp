#pragma once

#include "jointdiag/matrix/coordinates.hpp"

namespace jointdiag::matrix {

/// What the stages of one solve share: the budget of iterations, the stopping rule and the history.
template <class Scalar>
class Search {
 public:
  Search(const Control& control, const Coordinates<Scalar>& coordinates,
         const Callback<Matrix<Scalar>>& callback)
      : control_(control), coordinates_(coordinates), callback_(callback) {}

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

  void record(const Estimate<Scalar>& estimate, const Matrix<Real<Scalar>>& energy) {
    report_.record(coordinates_.residual(estimate.mixing, energy), callback_,
                   [&] { return coordinates_.rows(estimate.rows); });
  }

  int n_iterations() const { return report_.n_iterations(); }

  /// Closes the history with the residual of a fit whose moments cover every matrix.
  Report finish(const Fit<Scalar>& fit) {
    if (report_.history.empty()) record(fit.estimate, fit.moments.energy);
    report_.residual = coordinates_.residual(fit.estimate.mixing, fit.moments.energy);
    report_.history.back() = report_.residual;
    if (report_.status != Status::stopped) {
      report_.status = fit.converged ? Status::converged
                       : is_over()   ? Status::iteration_limit
                                     : Status::stalled;
    }
    return std::move(report_);
  }

  static constexpr double default_tolerance = std::is_same_v<Real<Scalar>, float> ? 1e-5 : 1e-8;

 private:
  const Control& control_;
  const Coordinates<Scalar>& coordinates_;
  const Callback<Matrix<Scalar>>& callback_;
  Report report_;
};

}  // namespace jointdiag::matrix
