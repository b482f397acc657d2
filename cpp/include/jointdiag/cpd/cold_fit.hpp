#pragma once

#include "jointdiag/cpd/core_search.hpp"
#include "jointdiag/cpd/methods.hpp"

namespace jointdiag::cp {

/// Fits a model without a start from the caller.
template <class Scalar>
class ColdFit {
 public:
  ColdFit(Observations<Scalar>& data, Index rank, const Constraints& constraints, Random& random,
          int n_threads)
      : data_(data),
        rank_(rank),
        misfit_(data, rank, constraints, n_threads),
        random_(random),
        n_threads_(n_threads) {}

  BestOfStarts<Scalar> run(CpMethod method, Descent<Scalar> descent) {
    // The core knows neither the gaps nor the bounds, so with those its best fit may mislead.
    const bool restarts = method == CpMethod::automatic && (incomplete() || nonnegative());
    BestOfStarts<Scalar> best;
    for (int attempt = 0; attempt < (restarts ? max_attempts : 1); ++attempt) {
      Factors<Scalar> factors = start(method, attempt);
      const Outcome outcome =
          descend(method, misfit_, factors, descent, restarts ? 1e-3 : 1e-6, random_);
      best.offer(factors, outcome);
      if (outcome.status == Status::stopped) best.outcome.status = Status::stopped;
      descent.max_iterations -= outcome.n_iterations;
      const bool may_go_on = outcome.status == Status::converged && descent.max_iterations > 0;
      const bool trusted = best.is_confirmed() || misfit_.is_nearly_exact(outcome.value) ||
                           (attempt == 0 && was_direct(outcome));
      if (trusted || !may_go_on) break;
    }
    return best;
  }

  /// Leaves the guesses of these factors in the missing entries.
  void fill_in(const Factors<Scalar>& factors) { misfit_.value(factors); }

 private:
  static constexpr int max_attempts = 4;
  static constexpr int max_core_starts = 6;
  static constexpr int max_guessing_rounds = 12;
  static constexpr double slight_clipping = 0.1;

  /// Whether the gaps and bounds moved the core's fit so little that it needs no second opinion.
  bool was_direct(const Outcome& outcome) const {
    return clipped_ < slight_clipping && outcome.cancellation < cancellation_limit &&
           outcome.n_iterations * (1 - data_.observed_share()) <= 3;
  }

  bool incomplete() const { return data_.observed() != nullptr; }
  bool nonnegative() const { return misfit_.constraints().nonnegative; }

  Factors<Scalar> start(CpMethod method, int attempt) {
    const Shape& shape = data_.tensor().shape;
    if (data_.energy() == 0) return Factors<Scalar>(shape, rank_);
    Factors<Scalar> factors;
    if (attempt == 0) {
      if (incomplete()) data_.guess_mean();
      factors = from_core(method);
    } else {
      factors = within_bounds(random_factors<Scalar>(shape, rank_, data_.energy(), random_));
    }
    if (attempt > 0 || (!incomplete() && clipped_ >= slight_clipping)) relax(factors, 10);
    if (incomplete()) alternate_with_guesses(factors, method);
    return factors;
  }

  Factors<Scalar> from_core(CpMethod method) {
    const double energy = incomplete() ? energy_of(data_.tensor()) : data_.energy();
    CoreSearch<Scalar> search(data_.tensor(), energy, rank_, random_, n_threads_);
    if (method != CpMethod::automatic) return within_bounds(search.first_guess());
    return within_bounds(search.best_fit(incomplete() ? 1 : max_core_starts));
  }

  Factors<Scalar> within_bounds(FactorList<Scalar> factors) {
    if (nonnegative()) clipped_ = make_nonnegative(factors);
    return Factors<Scalar>(factors);
  }

  double relax(Factors<Scalar>& factors, int n_sweeps) {
    double value = 0;
    for (int sweep = 0; sweep < n_sweeps; ++sweep) {
      value = misfit_.sweep(factors, factors.order(), true);
    }
    return value;
  }

  /// Poor guesses for the missing entries act as noise that hides the weaker components. A model
  /// guesses better, so the search is repeated on its guesses for as long as that pays.
  void alternate_with_guesses(Factors<Scalar>& factors, CpMethod method) {
    double value = relax(factors, 2);
    for (int round = 0; round < max_guessing_rounds && !misfit_.is_nearly_exact(value); ++round) {
      Factors<Scalar> next = from_core(method);
      const double reached = relax(next, 2);
      if (reached < value) factors = std::move(next);
      if (!(reached < 0.9 * value)) break;
      value = reached;
    }
  }

  Observations<Scalar>& data_;
  Index rank_;
  Misfit<Scalar> misfit_;
  Random& random_;
  int n_threads_;
  double clipped_ = 0;  ///< What the bounds took from the latest start.
};

}  // namespace jointdiag::cp
