#pragma once

#include "jointdiag/cpd/rank.hpp"
#include "jointdiag/cpd/warm_start.hpp"

namespace jointdiag {

/// The tolerance is the share of the squared error that further iterations may still remove.
template <class Scalar>
struct CpOptions : Control {
  CpMethod method = CpMethod::automatic;
  /// Null, or one flag per entry: true where it is observed. The others are never read.
  const bool* mask = nullptr;
  /// Keeps the factors that are not fixed at zero or above. For real tensors.
  bool nonnegative = false;
  std::optional<CpModel<Scalar>> init;
  /// Modes whose factors stay those of `init`, as do its weights and order. The factors of the
  /// other modes may then have any length.
  std::vector<Index> fixed_modes;
  std::uint64_t seed = 0;
};

/// The residual is the relative error on the observed entries.
template <class Scalar>
struct CpResult : Report, CpModel<Scalar> {
  /// The norm of the weights over that of the model; large if components cancel each other.
  double cancellation = 1;
  /// Two components that can be mixed without changing the model. Not sought with fixed modes.
  std::optional<std::pair<Index, Index>> twins;
};

namespace cp {

template <class Scalar>
Constraints checked_constraints(const TensorView<Scalar>& tensor,
                                const CpOptions<Scalar>& options) {
  require(tensor.order() >= 3, "the tensor must have at least three modes");
  require(*std::min_element(tensor.shape.begin(), tensor.shape.end()) > 0, "the tensor is empty");
  require(!(options.nonnegative && is_complex<Scalar>), "a non-negative model needs a real tensor");
  require(options.init || options.fixed_modes.empty(), "fixed modes need a start");
  require(options.max_iterations.value_or(1) > 0, "the number of iterations must be positive");
  Constraints constraints(tensor.order());
  constraints.nonnegative = options.nonnegative;
  for (const Index mode : options.fixed_modes) {
    require(mode >= 0 && mode < tensor.order(), "a fixed mode is out of range");
    constraints.fixed[mode] = true;
  }
  return constraints;
}

template <class Scalar, class Observe>
Descent<Scalar> plan_descent(const CpOptions<Scalar>& options, const Observations<Scalar>& data,
                             const Observe& observe) {
  const bool first_order = options.method == CpMethod::als || options.method == CpMethod::ncg;
  double creeping = 0;
  if (options.method == CpMethod::automatic && !options.tolerance) {
    // Gains worth the noise of a few entries come from fitting that noise in barely observed rows.
    const double few_entries = 4 / static_cast<double>(data.n_observed());
    creeping = std::clamp(data.observed() != nullptr ? few_entries : 0, 2e-5, 2e-4);
  }
  return {options.tolerance.value_or(default_tolerance<Scalar>), creeping,
          options.max_iterations.value_or(first_order ? 5000 : 500), observe};
}

/// Reports the best model so far after each iteration, across restarts.
template <class Scalar>
class Progress {
 public:
  using Present = std::function<CpModel<Scalar>(const Factors<Scalar>&)>;

  Progress(double energy, Present present, const Callback<CpModel<Scalar>>& callback)
      : energy_(energy), present_(std::move(present)), callback_(callback) {}

  bool observe(double value, const Factors<Scalar>& factors) {
    if (value <= lowest_ && callback_) result_.CpModel<Scalar>::operator=(present_(factors));
    lowest_ = std::min(lowest_, value);
    const auto estimate = [&]() -> const CpModel<Scalar>& { return result_; };
    return result_.record(energy_ > 0 ? std::sqrt(lowest_ / energy_) : 0, callback_, estimate);
  }

  CpResult<Scalar> finish(const Factors<Scalar>& factors, const Outcome& outcome, bool all_free) {
    result_.CpModel<Scalar>::operator=(present_(factors));
    result_.status = outcome.status;
    result_.cancellation = outcome.cancellation;
    if (all_free) result_.twins = find_twins<Scalar>(result_);
    return std::move(result_);
  }

 private:
  double energy_;
  Present present_;
  const Callback<CpModel<Scalar>>& callback_;
  double lowest_ = std::numeric_limits<double>::infinity();
  CpResult<Scalar> result_;
};

}  // namespace cp

/// The CP decomposition of a tensor of order three or more. Without a rank it takes that of the
/// start, or estimates one. Unless modes are fixed, the weights fall and the columns have unit
/// norm.
template <class Scalar>
CpResult<Scalar> cpd(const TensorView<Scalar>& tensor, std::optional<Index> rank,
                     const CpOptions<Scalar>& options = {},
                     const Callback<CpModel<Scalar>>& callback = {}) {
  const cp::Constraints constraints = cp::checked_constraints(tensor, options);
  require(rank.value_or(1) >= 1, "the rank must be positive");
  cp::Observations<Scalar> data(tensor, options.mask);
  require(data.n_observed() > 0, "the mask leaves no entry");
  std::optional<cp::WarmStart<Scalar>> warm;
  if (options.init) warm.emplace(*options.init, tensor.shape, constraints.fixed);

  const auto present = [&](const cp::Factors<Scalar>& factors) {
    return options.fixed_modes.empty() ? cp::standard_model(factors.to_list(), data.scale())
                                       : warm->present(factors.to_list(), data.scale());
  };
  cp::Progress<Scalar> progress(data.energy(), present, callback);
  const auto descent = cp::plan_descent<Scalar>(
      options, data,
      [&](double value, const auto& factors) { return progress.observe(value, factors); });

  Random random(options.seed);
  if (warm) {
    const Index given = options.init->weights.size();
    require(rank.value_or(given) == given, "the start has another rank");
    cp::Misfit<Scalar> misfit(data, given, constraints, options.n_threads);
    cp::Factors<Scalar> factors = warm->start(misfit, random);
    const cp::Outcome outcome = cp::descend(options.method, misfit, factors, descent, 1e-4, random);
    return progress.finish(factors, outcome, options.fixed_modes.empty());
  }
  if (!rank) {
    Random own = random;  // The result is then that of a call with the estimated rank.
    rank = cp::RankEstimate<Scalar>(data, constraints, own, options.n_threads).find();
  }
  cp::ColdFit<Scalar> fit(data, *rank, constraints, random, options.n_threads);
  const auto best = fit.run(options.method, descent);
  return progress.finish(best.factors, best.outcome, true);
}

}  // namespace jointdiag
