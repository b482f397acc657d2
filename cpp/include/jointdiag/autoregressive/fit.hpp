#pragma once

#include "jointdiag/autoregressive/search.hpp"
#include "jointdiag/autoregressive/starts.hpp"
#include "jointdiag/core/control.hpp"

// Separation of Gaussian autoregressive sources by exact maximum likelihood (Degerine and Zaidi).
namespace jointdiag::autoregressive {

enum class Variant {
  mve,   ///< The exact likelihood, at given orders.
  mveo,  ///< The same, with each source's order selected by AICc up to the given one.
  mvey,  ///< Yule-Walker models.
  mvep,  ///< The prewindowed likelihood.
  qmv,   ///< Pham and Garat's quasi-likelihood, by Newton's method.
};

template <class Scalar>
struct Options : Control {
  Variant variant = Variant::mveo;
  bool relaxation = false;    ///< The paper's own steps on rows and partials, which are slower.
  std::vector<Index> orders;  ///< One per source; empty means the largest of the statistics.
  Matrix<Scalar> filters;     ///< Fixed filters, one per row; empty means fitted ones.
  Matrix<Scalar> init;        ///< An unmixing matrix, whose rows take the orders as listed.
};

template <class Scalar>
struct Fit : Report {
  Matrix<Scalar> unmixing;  ///< Its sources have unit innovation variance.
  std::vector<Index> orders;
  Matrix<Scalar> partials;  ///< A row per source, padded with zeros.
  Matrix<Scalar> filters;   ///< The whitening filters, likewise.
  /// Entry (k, j) is the energy per sample that the filter of source k leaves of source j.
  /// Its product with entry (j, k) is near 1 when their spectra are proportional.
  Matrix<Real<Scalar>> cross_energies;
  double log_likelihood = 0;
  std::vector<double> likelihood_history;  ///< The criterion after each iteration.
};

/// The largest order worth fitting to a record.
inline Index default_order(Index n_channels, double n_samples) {
  const double affordable = n_samples / std::max(10.0, 2 * static_cast<double>(n_channels));
  return static_cast<Index>(
      std::max(1.0, std::min({10 * std::log10(n_samples), affordable, 30.0})));
}

namespace detail {

template <class Scalar>
class Fitter {
 public:
  Fitter(Statistics<Scalar> statistics, const Options<Scalar>& options,
         const Callback<Matrix<Scalar>>& callback)
      : exact_(std::move(statistics)),
        options_(options),
        callback_(callback),
        tolerance_(options.tolerance.value_or(1e-6)),
        max_iterations_(
            options.max_iterations.value_or(options.variant == Variant::qmv ? 100 : 1000)),
        orders_(options.orders) {
    if (orders_.empty()) orders_.assign(exact_.n_channels(), exact_.max_order());
  }

  Fit<Scalar> run() {
    if (!whiten()) {
      fit_.status = Status::rank_deficient;
      return fit_;
    }
    // Unequal orders would bind to the wrong sources, so a fit at a common order comes first.
    const std::vector<Index> common(orders_.size(),
                                    *std::max_element(orders_.begin(), orders_.end()));
    const bool unbound = options_.init.size() == 0 && options_.filters.size() == 0;
    const bool matching = unbound && orders_ != common;
    const bool selecting = options_.variant == Variant::mveo;
    start(matching ? common : orders_);
    if (matching || selecting) iterate(std::max(tolerance_, 1e-3), max_iterations_ / 2);
    if (matching) bind_orders();
    if (selecting) select_orders();
    if (fit_.status != Status::stopped) iterate(tolerance_, max_iterations_);
    finish();
    return fit_;
  }

 private:
  bool prewindowed() const {
    return options_.variant == Variant::mvep || options_.variant == Variant::qmv;
  }
  const Statistics<Scalar>& criterion() const { return prewindowed() ? prewindowed_ : exact_; }
  Search<Scalar>& best() { return searches_.front(); }
  Matrix<Scalar> unmixing() { return product(adjoint(best().directions()), whitener_); }
  double likelihood() { return best().log_likelihood() + whitener_volume_; }

  bool whiten() {
    const Index n = exact_.n_channels();
    const auto n_samples = static_cast<Real<Scalar>>(exact_.n_samples);
    const auto whitening = whitening_of<Scalar>(exact_.products.col(0).reshaped(n, n) / n_samples);
    if (!whitening.full_rank) return false;
    whitener_ = whitening.matrix;
    whitener_volume_ = n_parts<Scalar> * exact_.n_samples * log_abs_determinant(whitener_);
    exact_.transform(whitener_);
    for (Index k = 0; k < n; ++k) exact_.lag(0)(k, k) += noise_floor<Scalar> * n_samples;
    if (prewindowed()) {
      prewindowed_ = exact_;
      prewindowed_.head.setZero();
    }
    return true;
  }

  void start(const std::vector<Index>& orders) {
    auto unmixing_step = options_.relaxation ? UnmixingStep::rows : UnmixingStep::pairs;
    auto model_step = options_.relaxation ? ModelStep::sweep : ModelStep::gauss_newton;
    if (options_.variant == Variant::qmv) unmixing_step = UnmixingStep::newton;
    if (options_.variant == Variant::qmv || options_.variant == Variant::mvey) {
      model_step = ModelStep::yule_walker;
    }
    const auto add = [&](Matrix<Scalar> directions) {
      for (Index k = 0; k < directions.cols(); ++k) directions.col(k).stableNormalize();
      require(std::isfinite(log_abs_determinant(directions)), "init must be invertible");
      searches_.emplace_back(criterion(), unmixing_step, model_step, options_.filters,
                             options_.n_threads);
      searches_.back().start(std::move(directions), orders);
    };
    if (options_.init.size() > 0) return add(product(options_.init, inverse(whitener_)).adjoint());
    // Only a likelihood can judge between two starts.
    const bool judged = options_.filters.size() == 0 && options_.variant != Variant::qmv;
    const Matrix<Scalar> first = difference_start(exact_, 0);
    add(judged && model_step != ModelStep::yule_walker ? warm_up(first, orders) : first);
    if (judged && exact_.max_order() >= 2) add(difference_start(exact_, 1));
    rank_searches();
  }

  /// An exact model can cancel a sinusoid that leaks into its source, and so hide the leak from
  /// every later step. Yule-Walker models are too blunt for that, so they go first.
  Matrix<Scalar> warm_up(const Matrix<Scalar>& directions, const std::vector<Index>& orders) const {
    Search<Scalar> blunt(exact_, UnmixingStep::pairs, ModelStep::yule_walker, {},
                         options_.n_threads);
    blunt.start(directions, orders);
    for (int sweep = 0; sweep < 5 && blunt.residual() > 1; ++sweep) blunt.advance();
    return blunt.directions();
  }

  /// Puts the more likely search first, and drops the other once it has found the same sources.
  void rank_searches() {
    if (searches_.size() == 1) return;
    if (searches_[1].log_likelihood() > best().log_likelihood()) std::swap(searches_[1], best());
    if (same_sources(best().directions(), searches_[1].directions())) searches_.pop_back();
  }

  /// Advances the searches side by side, and leaves the best one.
  void iterate(double tolerance, int max_iterations) {
    // The steps that need not ascend keep the estimate that came nearest to their fixed point.
    const bool ascends = options_.variant != Variant::qmv && options_.variant != Variant::mvey;
    std::optional<Search<Scalar>> nearest;
    fit_.status = Status::iteration_limit;
    for (bool first = true; fit_.n_iterations() < max_iterations; first = false) {
      for (auto& search : searches_) {
        if (first || search.residual() > tolerance) search.advance();
      }
      rank_searches();
      const double residual = std::max(best().residual(), searches_.back().residual());
      fit_.likelihood_history.push_back(likelihood());
      if (fit_.record(residual, callback_, [&] { return unmixing(); })) break;
      if (residual <= tolerance) {
        fit_.status = Status::converged;
        break;
      }
      if (!ascends && (!nearest || best().residual() < nearest->residual())) nearest = best();
    }
    if (searches_.size() > 1) searches_.pop_back();
    if (fit_.status != Status::iteration_limit || fit_.history.empty()) return;
    if (nearest) best() = *nearest;
    fit_.residual = best().residual();
    if (fit_.residual <= tolerance) fit_.status = Status::converged;
  }

  void bind_orders() {
    const auto sources = match_orders(best().models(), orders_, exact_.n_samples);
    Matrix<Scalar> directions = best().directions();
    for (Index k = 0; k < best().size(); ++k)
      directions.col(k) = best().directions().col(sources[k]);
    best().start(std::move(directions), orders_);
  }

  void select_orders() {
    for (Index k = 0; k < best().size(); ++k) {
      orders_[k] = select_order(best().models()[k].partials, exact_.n_samples);
    }
    best().truncate(orders_);
  }

  void finish() {
    if (prewindowed() || options_.filters.size() > 0) {
      // Their models served another criterion; the result gives the exact ones of its sources.
      Search<Scalar> exact(exact_, UnmixingStep::pairs, ModelStep::gauss_newton, {},
                           options_.n_threads);
      exact.start(best().directions(), orders_);
      exact.settle_models(tolerance_);
      best() = std::move(exact);
    }
    const Index n = best().size();
    const Index order = *std::max_element(orders_.begin(), orders_.end());
    fit_.unmixing = unmixing();
    fit_.log_likelihood = likelihood();
    fit_.orders = orders_;
    fit_.partials.setZero(n, order);
    fit_.filters.setZero(n, order + 1);
    for (Index k = 0; k < n; ++k) {
      fit_.partials.row(k).head(orders_[k]) = best().models()[k].partials;
      fit_.filters.row(k).head(orders_[k] + 1) = best().models()[k].taps;
    }
    fit_.cross_energies.resize(n, n);
    const SourceStatistics<Scalar> sources(exact_, best().directions(), order);
    for (Index j = 0; j < n; ++j) {
      const Matrix<Scalar> images = product(view(fit_.filters).conjugate(), sources.form(j, order));
      for (Index k = 0; k < n; ++k) {
        const Scalar total = images.row(k).cwiseProduct(fit_.filters.row(k)).sum();
        fit_.cross_energies(k, j) = std::real(total) / static_cast<Real<Scalar>>(exact_.n_samples);
      }
    }
  }

  Statistics<Scalar> exact_;
  Statistics<Scalar> prewindowed_;
  const Options<Scalar>& options_;
  const Callback<Matrix<Scalar>>& callback_;
  double tolerance_;
  int max_iterations_;
  std::vector<Index> orders_;
  Matrix<Scalar> whitener_;
  double whitener_volume_ = 0;
  std::vector<Search<Scalar>> searches_;
  Fit<Scalar> fit_;
};

}  // namespace detail

/// Fits the statistics of centred signals, which should be roughly white if they are ill
/// conditioned. No iteration depends on their length. The callback sees the unmixing matrix.
template <class Scalar>
Fit<Scalar> fit(Statistics<Scalar> statistics, const Options<Scalar>& options = {},
                const Callback<Matrix<Scalar>>& callback = {}) {
  statistics.validate();
  const Index n = statistics.n_channels();
  const Index order = statistics.max_order();
  const auto& filters = options.filters;
  require(order >= 1, "the order must be at least 1");
  require(options.orders.empty() || static_cast<Index>(options.orders.size()) == n,
          "give one order per source");
  for (const Index own : options.orders)
    require(own >= 0 && own <= order, "an order is out of range");
  require(filters.size() == 0 || (filters.rows() == n && filters.cols() <= order + 1 &&
                                  filters.allFinite() && filters.rowwise().norm().minCoeff() > 0),
          "give one finite, nonzero filter per source");
  require(options.init.size() == 0 || (options.init.rows() == n && options.init.cols() == n),
          "init has the wrong shape");
  require(options.variant != Variant::qmv || n <= max_newton_sources, "too many sources for QMV");
  return detail::Fitter<Scalar>(std::move(statistics), options, callback).run();
}

/// Centres and fits signals with one channel per row. The orders default to `default_order`.
template <class Scalar>
Fit<Scalar> fit(Matrix<Scalar> signals, Options<Scalar> options = {},
                const Callback<Matrix<Scalar>>& callback = {}) {
  require(signals.size() > 0 && signals.allFinite(), "the signals are empty or not finite");
  const Index n = signals.rows();
  const auto n_samples = static_cast<double>(signals.cols());
  Matrix<Scalar> balance = Matrix<Scalar>::Identity(n, n);
  for (Index k = 0; k < n; ++k) {
    const Real<Scalar> peak = signals.row(k).cwiseAbs().maxCoeff();
    if (peak > 0) balance(k, k) = 1 / peak;
    signals.row(k) *= balance(k, k);
    signals.row(k).array() -= signals.row(k).mean();
  }
  // Products of the signals themselves would square the condition number of the mixture.
  const Matrix<Scalar> rough = whitening_of(gram(signals)).matrix;
  const Matrix<Scalar> basis = product(rough, balance);
  Index order = std::max<Index>(options.filters.cols() - 1, 0);
  for (const Index own : options.orders) order = std::max(order, own);
  if (order == 0) order = default_order(n, n_samples);
  if (options.init.cols() == n) options.init = product(options.init, inverse(basis));
  Callback<Matrix<Scalar>> relay;
  if (callback) {
    relay = [&](int n_iterations, double residual, const Matrix<Scalar>& unmixing) {
      return callback(n_iterations, residual, product(unmixing, basis));
    };
  }
  Fit<Scalar> result =
      fit(statistics_of(product(rough, signals), order, options.n_threads), options, relay);
  if (result.status == Status::rank_deficient) return result;
  const double volume = n_parts<Scalar> * n_samples * log_abs_determinant(basis);
  result.unmixing = product(result.unmixing, basis);
  result.log_likelihood += volume;
  for (double& value : result.likelihood_history) value += volume;
  return result;
}

}  // namespace jointdiag::autoregressive
