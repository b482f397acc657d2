#pragma once

#include "jointdiag/cpd/rank.hpp"
#include "jointdiag/cpd/shortening.hpp"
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

template <class Scalar>
Descent<Scalar> plan_descent(const CpOptions<Scalar>& options, const Observations<Scalar>& data,
                             Progress<Scalar>& progress) {
  const bool first_order = options.method == CpMethod::als || options.method == CpMethod::ncg;
  double creeping = 0;
  if (options.method == CpMethod::automatic && !options.tolerance) {
    // Gains worth the noise of a few entries come from fitting that noise in barely observed rows.
    const double few_entries = 4 / static_cast<double>(data.n_observed());
    creeping = std::clamp(data.observed() != nullptr ? few_entries : 0, 2e-5, 2e-4);
  }
  return {options.tolerance.value_or(default_tolerance<Scalar>), creeping,
          options.max_iterations.value_or(first_order ? 5000 : 500),
          [&progress](double value, const Factors<Scalar>& factors) {
            return progress.observe(value, factors);
          }};
}

template <class Scalar>
CpResult<Scalar> fit_from_start(Observations<Scalar>& data, const CpModel<Scalar>& start,
                                const Constraints& constraints, const CpOptions<Scalar>& options,
                                const Callback<CpModel<Scalar>>& callback) {
  const WarmStart<Scalar> warm(start, data.tensor().shape, constraints.fixed);
  const bool all_free = options.fixed_modes.empty();
  const auto present = [&](const Factors<Scalar>& factors) {
    return all_free ? standard_model(factors.to_list(), data.scale())
                    : warm.present(factors.to_list(), data.scale());
  };
  Progress<Scalar> progress(data.energy(), present, callback);
  Random random(options.seed);
  Misfit<Scalar> misfit(data, start.weights.size(), constraints, options.n_threads);
  Factors<Scalar> factors = warm.start(misfit, random);
  const Outcome outcome =
      descend(options.method, misfit, factors, plan_descent(options, data, progress), 1e-4, random);
  return progress.finish(factors, outcome, all_free);
}

template <class Scalar>
CpResult<Scalar> fit_from_scratch(Observations<Scalar>& data, Index rank,
                                  const Constraints& constraints, const CpOptions<Scalar>& options,
                                  const Callback<CpModel<Scalar>>& callback) {
  std::optional<Shortening<Scalar>> shortening;
  std::optional<Observations<Scalar>> shortened;
  if (data.observed() == nullptr && !options.nonnegative) {
    if (shortening.emplace(data.tensor(), rank, options.n_threads).applies())
      shortened.emplace(shortening->view());
  }
  Observations<Scalar>& fitted = shortened ? *shortened : data;
  const auto present = [&](const Factors<Scalar>& factors) {
    if (!shortened) return standard_model(factors.to_list(), data.scale());
    return standard_model(shortening->expand(factors.to_list()), data.scale() * fitted.scale());
  };
  Progress<Scalar> progress(fitted.energy(), present, callback);
  Random random(options.seed);
  const auto best = ColdFit<Scalar>(fitted, rank, constraints, random, options.n_threads)
                        .run(options.method, plan_descent(options, fitted, progress));
  return progress.finish(best.factors, best.outcome, true);
}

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
  if (options.init) {
    const Index given = options.init->weights.size();
    require(rank.value_or(given) == given, "the start has another rank");
    return cp::fit_from_start(data, *options.init, constraints, options, callback);
  }
  if (!rank) {
    Random random(options.seed);
    rank = cp::RankEstimate<Scalar>(data, constraints, random, options.n_threads).find();
  }
  return cp::fit_from_scratch(data, *rank, constraints, options, callback);
}

}  // namespace jointdiag
