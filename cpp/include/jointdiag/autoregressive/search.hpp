#pragma once

#include "jointdiag/autoregressive/model_steps.hpp"
#include "jointdiag/autoregressive/statistics.hpp"
#include "jointdiag/autoregressive/unmixing_steps.hpp"

namespace jointdiag::autoregressive {

/// How an iteration moves the unmixing matrix.
enum class UnmixingStep {
  pairs,   ///< The two-source solution on every pair.
  rows,    ///< The paper's relaxation on the rows.
  newton,  ///< Pham and Garat's quasi-likelihood equations.
};

/// How an iteration moves the models.
enum class ModelStep {
  gauss_newton,  ///< Gauss-Newton, backed by the sweep.
  sweep,         ///< The paper's relaxation on the partial autocorrelations.
  yule_walker,
};

/// The alternating search from one start, on whitened statistics that outlive it.
template <class Scalar>
class Search {
 public:
  /// `filters` is empty, or fixes the filter of each source, one per row.
  Search(const Statistics<Scalar>& statistics, UnmixingStep unmixing_step, ModelStep model_step,
         Matrix<Scalar> filters, int n_threads)
      : statistics_(&statistics),
        unmixing_step_(unmixing_step),
        model_step_(model_step),
        filters_(std::move(filters)) {
    const auto n = static_cast<double>(statistics.n_channels());
    const auto p = static_cast<double>(statistics.max_order());
    n_threads_ = threads_for(n * p * (2 * n * n + 4 * p * p) * n_parts<Scalar>, n_threads);
  }

  /// Starts from these directions, with Yule-Walker models of these orders.
  void start(Matrix<Scalar> directions, const std::vector<Index>& orders) {
    directions_ = std::move(directions);
    last_plain_.resize(0, 0);
    models_.resize(orders.size());
    for (Index k = 0; k < size(); ++k) models_[k].partials = Vector<Scalar>::Zero(orders[k]);
    refit(ModelStep::yule_walker);
    if (model_step_ != ModelStep::yule_walker) refit(model_step_);
  }

  /// Drops the lags of each model above its new order.
  void truncate(const std::vector<Index>& orders) {
    for (Index k = 0; k < size(); ++k) models_[k].partials.conservativeResize(orders[k]);
    refit(model_step_);
  }

  /// Fits the models with the directions held still.
  void settle_models(double tolerance) {
    for (int round = 0; round < 100; ++round) {
      if (std::abs(refit(model_step_)) <= tolerance + rounding_) return;
    }
  }

  /// One step on the directions and one on the models.
  void advance() {
    Ellipsoids<Scalar> ellipsoids(size());
    parallel_for(size(), n_threads_, [&](Index k, int) {
      const bool fixed = filters_.size() > 0;
      ellipsoids[k] =
          ellipsoid(*statistics_, fixed ? filters_.row(k).transpose() : models_[k].taps);
    });
    const double weight = n_parts<Scalar> * statistics_->n_samples;
    // The gain of the pair sweep is precise even where the likelihood is lost in rounding.
    const double gain = weight * (step(ellipsoids) - epsilon<Scalar> * abs2<double>(size()));
    const double before = log_likelihood_;
    if (filters_.size() == 0 && !extrapolate(gain)) refit(model_step_);
    residual_ = std::max({gain, std::abs(log_likelihood_ - before) - rounding_, 0.0});
  }

  Index size() const { return directions_.cols(); }
  const Matrix<Scalar>& directions() const { return directions_; }
  const std::vector<Model<Scalar>>& models() const { return models_; }
  double log_likelihood() const { return log_likelihood_; }

  /// What the last iteration gained in log-likelihood beyond rounding, or might have gained.
  double residual() const { return residual_; }

 private:
  double step(const Ellipsoids<Scalar>& ellipsoids) {
    if (unmixing_step_ == UnmixingStep::newton) return newton_step(directions_, ellipsoids) / 2;
    if (unmixing_step_ == UnmixingStep::pairs || size() <= 2) {
      return sweep_pairs(directions_, ellipsoids);
    }
    // Rows can creep for hundreds of iterations, so a trial pair sweep says what is left.
    Matrix<Scalar> trial = directions_;
    sweep_rows(directions_, ellipsoids);
    return sweep_pairs(trial, ellipsoids);
  }

  /// Where spectra are alike or the model is wrong, the two steps zigzag. Nesterov's momentum
  /// then carries the directions further, for as long as that beats the plain step's `gain`.
  bool extrapolate(double gain) {
    if (unmixing_step_ != UnmixingStep::pairs || model_step_ != ModelStep::gauss_newton)
      return false;
    Matrix<Scalar> plain = directions_;
    for (Index k = 0; k < size(); ++k) plain.col(k) *= 1 / plain.col(k).norm();
    const Matrix<Scalar> earlier = std::exchange(last_plain_, plain);
    const bool slow = gain > 0.2 * std::exchange(last_gain_, gain);
    if (earlier.size() == 0 || (!slow && n_extrapolated_ == 0)) return false;
    ++n_extrapolated_;
    const auto momentum = static_cast<Real<Scalar>>(n_extrapolated_ / (n_extrapolated_ + 2.0));
    Search trial = *this;
    trial.directions_ = plain + momentum * (plain - earlier);
    if (trial.refit(model_step_) > gain + rounding_) {
      *this = std::move(trial);
      return true;
    }
    n_extrapolated_ = 0;
    return false;
  }

  /// Updates the models, scales each source to unit innovations, and returns the gain.
  double refit(ModelStep rule) {
    const double n_samples = statistics_->n_samples;
    Index max_order = 0;
    for (const auto& model : models_) max_order = std::max(max_order, model.order());
    const SourceStatistics<Scalar> sources(*statistics_, directions_, max_order);
    parallel_for(size(), n_threads_, [&](Index k, int) {
      Model<Scalar>& model = models_[k];
      const Matrix<Scalar> form = sources.form(k, model.order());
      const bool direct = rule == ModelStep::yule_walker;
      model = Model<Scalar>(direct ? yule_walker(form) : model.partials, form, n_samples);
      if (!direct) improve(model, form, n_samples, rule == ModelStep::gauss_newton);
    });
    const double previous = log_likelihood_;
    const double volume = n_samples * log_abs_determinant(directions_);
    log_likelihood_ = n_parts<Scalar> * volume;
    rounding_ = 4 * epsilon<Scalar> * std::abs(log_likelihood_);
    for (Index k = 0; k < size(); ++k) {
      log_likelihood_ -= n_parts<Scalar> * (models_[k].cost + n_samples) / 2;
      rounding_ += n_parts<Scalar> * models_[k].rounding;
      directions_.col(k) *= static_cast<Real<Scalar>>(1 / std::sqrt(models_[k].variance));
    }
    return log_likelihood_ - previous;
  }

  const Statistics<Scalar>* statistics_;
  UnmixingStep unmixing_step_;
  ModelStep model_step_;
  Matrix<Scalar> filters_;
  int n_threads_;
  Matrix<Scalar> directions_;
  std::vector<Model<Scalar>> models_;
  double log_likelihood_ = 0;
  double rounding_ = 0;
  Matrix<Scalar> last_plain_;
  double last_gain_ = 0;
  int n_extrapolated_ = 0;
  double residual_ = std::numeric_limits<double>::infinity();
};

}  // namespace jointdiag::autoregressive
