#pragma once

#include "jointdiag/cpd/levenberg_marquardt.hpp"

namespace jointdiag {

/// Improves `factors` in place by Levenberg-Marquardt, keeping their ties. They hold the weights,
/// and come back with equal norms in all modes. The residual is the relative error.
template <class Scalar>
Report refine_cp(const TensorView<Scalar>& tensor, FactorList<Scalar>& factors,
                 const std::vector<Tie>& ties, const Control& control,
                 const Callback<FactorList<Scalar>>& callback = {}) {
  cp::Observations<Scalar> data(tensor);
  cp::Constraints constraints(tensor.order());
  constraints.ties = ties;
  cp::Factors<Scalar> point(factors);
  const auto unit = static_cast<Real<Scalar>>(std::pow(data.scale(), 1.0 / tensor.order()));
  point.entries /= unit;
  const auto present = [&](cp::Factors<Scalar> scaled) {
    scaled.entries *= unit;
    return scaled.to_list();
  };
  Report report;
  const auto observe = [&](double value, const cp::Factors<Scalar>& current) {
    const double residual = data.energy() > 0 ? std::sqrt(value / data.energy()) : 0;
    return report.record(residual, callback, [&] { return present(current); });
  };
  cp::Misfit<Scalar> misfit(data, point.rank(), constraints, control.n_threads);
  const cp::Descent<Scalar> descent{control.tolerance.value_or(cp::default_tolerance<Scalar>), 0,
                                    control.max_iterations.value_or(200), observe};
  // Solving for one mode alone would break the ties.
  const cp::MarquardtOptions options{1e-6, ties.empty() ? tensor.order() : 0};
  report.status = cp::levenberg_marquardt(misfit, point, descent, options).status;
  factors = present(point);
  return report;
}

}  // namespace jointdiag
