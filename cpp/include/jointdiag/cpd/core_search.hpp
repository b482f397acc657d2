#pragma once

#include "jointdiag/cpd/algebraic_start.hpp"
#include "jointdiag/cpd/levenberg_marquardt.hpp"

// The search for a good start, which runs on a small core of the tensor.
namespace jointdiag::cp {

/// The number of free parameters of a model.
inline double count_parameters(const Shape& shape, Index rank) {
  const Index per_component = std::accumulate(shape.begin(), shape.end(), 1 - order_of(shape));
  return static_cast<double>(rank) * static_cast<double>(per_component);
}

/// Gaussian factors whose components have about `energy` together.
template <class Scalar>
FactorList<Scalar> random_factors(const Shape& shape, Index rank, double energy, Random& random) {
  const double share =
      std::pow(energy / static_cast<double>(rank), 1.0 / static_cast<double>(shape.size()));
  FactorList<Scalar> factors;
  for (const Index length : shape) {
    factors.push_back(random.normal<Scalar>(length, rank));
    factors.back() *=
        static_cast<Real<Scalar>>(std::sqrt(share / static_cast<double>(length * n_parts<Scalar>)));
  }
  return factors;
}

/// Keeps the best of several descents, and counts those that reached it.
template <class Scalar>
struct BestOfStarts {
  Factors<Scalar> factors;
  Outcome outcome;
  int n_agreeing = 0;

  void offer(const Factors<Scalar>& candidate, const Outcome& reached) {
    // Diverging components approach their limit too slowly to agree any closer.
    const double margin = reached.cancellation > cancellation_limit ? 1e-2 : 1e-3;
    const bool first = n_agreeing == 0;
    if (first || reached.value < outcome.value * (1 - margin)) {
      n_agreeing = 1;
    } else if (reached.value <= outcome.value * (1 + margin)) {
      ++n_agreeing;
    }
    if (first || reached.value < outcome.value) {
      factors = candidate;
      outcome = reached;
    }
  }
};

/// Compresses a tensor once, and finds starts for it on the core.
template <class Scalar>
class CoreSearch {
 public:
  CoreSearch(const TensorView<Scalar>& tensor, double energy, Index rank, Random& random,
             int n_threads)
      : rank_(rank), random_(random), n_threads_(n_threads) {
    compress(tensor, rank + static_cast<Index>(2), Effort::quick);
    const bool lossless = core_->energy() > energy * (1 - 1e3 * epsilon<Scalar>);
    if (!lossless && !components_stand_out()) {
      compress(tensor, static_cast<Index>(2 * rank + 2), Effort::thorough);
    }
    const Index n_dropped = tensor.size() - core_->tensor().size();
    if (n_dropped > 0) noise_ = (energy - core_->energy()) / static_cast<double>(n_dropped);
  }

  /// The algebraic start or, where there is none, a random one.
  FactorList<Scalar> first_guess() {
    auto factors = AlgebraicStart<Scalar>(core_->tensor(), spectra_, rank_).find(0);
    return expand(factors ? *factors : random_start(rank_));
  }

  /// The best fit to the core from as many starts as it takes to be confident of it.
  FactorList<Scalar> best_fit() {
    const Index spanned = numerical_rank();
    if (spanned < rank_) {
      // Surplus components would only share the others' work, so they stay zero.
      const auto best = search(spanned);
      if (is_nearly_exact(best.outcome.value)) {
        FactorList<Scalar> factors = best.factors.to_list();
        for (auto& factor : factors) {
          Matrix<Scalar> padded = Matrix<Scalar>::Zero(factor.rows(), rank_);
          std::copy_n(factor.data(), factor.size(), padded.data());
          factor.swap(padded);
        }
        return expand(factors);
      }
    }
    return expand(search(rank_).factors.to_list());
  }

 private:
  void compress(const TensorView<Scalar>& tensor, Index size, Effort effort) {
    compression_.emplace(tensor, size, effort, random_, n_threads_);
    core_.emplace(compression_->core());
    spectra_ = mode_spectra(core_->tensor(), n_threads_);
  }

  FactorList<Scalar> expand(FactorList<Scalar> factors) const {
    if (core_->scale() != 1) factors[0] *= static_cast<Real<Scalar>>(core_->scale());
    return compression_->expand(std::move(factors));
  }

  /// Whether each mode that was cut shows all components well above what follows them.
  bool components_stand_out() const {
    for (Index mode = 0; mode < core_->tensor().order(); ++mode) {
      const auto& values = spectra_[mode].values;
      if (!compression_->is_cut(mode) || values.size() <= rank_) continue;
      if (!(values(rank_ - 1) > 4 * values(rank_))) return false;
    }
    return true;
  }

  /// The largest rank of an unfolding if some mode is longer than that; otherwise the rank sought.
  Index numerical_rank() const {
    Index spanned = 1;
    Index longest = 0;
    for (const auto& [values, vectors] : spectra_) {
      const Real<Scalar> floor = 64 * epsilon<Scalar> * values(0);
      spanned =
          std::max<Index>(spanned, std::count_if(values.begin(), values.end(),
                                                 [floor](auto value) { return value > floor; }));
      longest = std::max(longest, values.size());
    }
    return spanned < longest || spanned == 1 ? spanned : rank_;
  }

  bool is_nearly_exact(double value) const {
    return value <= abs2(1e3 * epsilon<Scalar>) * core_->energy();
  }

  /// Whether the core's residual is no more than the noise that compression dropped would explain.
  bool leaves_only_noise(double value, Index rank) const {
    const auto& core = core_->tensor();
    const double freedom = static_cast<double>(core.size()) - count_parameters(core.shape, rank);
    return value < 1.5 * noise_ * freedom;
  }

  FactorList<Scalar> random_start(Index rank) {
    return random_factors<Scalar>(core_->tensor().shape, rank, core_->energy(), random_);
  }

  BestOfStarts<Scalar> search(Index rank) {
    const Index order = core_->tensor().order();
    const AlgebraicStart<Scalar> algebra(core_->tensor(), spectra_, rank);
    Misfit<Scalar> misfit(*core_, rank, Constraints(order), n_threads_);
    const Descent<Scalar> descent{
        std::max<double>(1e-6, 8 * epsilon<Scalar>), static_cast<int>(100), {}};
    BestOfStarts<Scalar> best;
    for (int start = 0; start < 6; ++start) {
      const auto found = start < 1 ? algebra.find(start) : std::nullopt;
      Factors<Scalar> factors(found ? *found : random_start(rank));
      const int n_sweeps = found ? 1 : 8;
      for (int sweep = 0; sweep < n_sweeps; ++sweep) misfit.sweep(factors, order);
      const Outcome outcome =
          levenberg_marquardt(misfit, factors, descent, {found ? 1e-5 : 1e-2, order});
      best.offer(factors, outcome);
      const bool direct = found && start == 0 && outcome.n_iterations <= 6 &&
                          outcome.cancellation < cancellation_limit;
      if (direct || best.n_agreeing >= 2 || is_nearly_exact(outcome.value) ||
          leaves_only_noise(outcome.value, rank)) {
        break;
      }
    }
    return best;
  }

  Index rank_;
  Random& random_;
  int n_threads_;
  std::optional<Compression<Scalar>> compression_;
  std::optional<Observations<Scalar>> core_;
  Spectra<Scalar> spectra_;
  double noise_ = 0;  ///< The energy per entry that compression dropped.
};

}  // namespace jointdiag::cp
