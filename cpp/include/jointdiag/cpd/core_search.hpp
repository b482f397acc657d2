#pragma once

#include "jointdiag/cpd/core_tensor.hpp"
#include "jointdiag/cpd/levenberg_marquardt.hpp"
#include "jointdiag/cpd/restarts.hpp"

namespace jointdiag::cp {

/// Finds starts for a tensor on its core, where an iteration costs little.
template <class Scalar>
class CoreSearch {
 public:
  CoreSearch(const TensorView<Scalar>& tensor, double energy, Index rank, Random& random,
             int n_threads)
      : core_(tensor, energy, rank, random, n_threads),
        rank_(rank),
        random_(random),
        n_threads_(n_threads) {}

  /// The algebraic start or, where there is none, a random one.
  FactorList<Scalar> first_guess() {
    return without_surplus([&](Index rank) {
      const auto found = AlgebraicStart<Scalar>(core_.view(), core_.spectra(), rank).find(0);
      return Factors<Scalar>(found ? *found : random_start(rank));
    });
  }

  /// The best fit to the core, from as many starts as it takes to be confident of it.
  FactorList<Scalar> best_fit(int max_starts) {
    return without_surplus([&](Index rank) { return search(rank, max_starts).factors; });
  }

 private:
  /// If fewer components fit exactly, the others would only share their work, so they stay zero.
  FactorList<Scalar> without_surplus(const std::function<Factors<Scalar>(Index)>& fit) {
    if (const Index spanned = core_.numerical_rank().value_or(rank_); spanned < rank_) {
      const Factors<Scalar> fewer = fit(spanned);
      if (is_nearly_exact(core_misfit(spanned).value(fewer)))
        return core_.expand(padded(fewer.to_list()));
    }
    return core_.expand(fit(rank_).to_list());
  }

  Misfit<Scalar> core_misfit(Index rank) {
    return {core_.data(), rank, Constraints(core_.view().order()), n_threads_};
  }

  BestOfStarts<Scalar> search(Index rank, int max_starts) {
    constexpr int few_iterations = 6;
    const AlgebraicStart<Scalar> algebra(core_.view(), core_.spectra(), rank);
    Misfit<Scalar> misfit = core_misfit(rank);
    BestOfStarts<Scalar> best;
    bool tried_random = false;
    for (int start = 0; start < max_starts && !(best.is_confirmed() && tried_random); ++start) {
      // Other pencils make better starts than random factors, but may share the first one's faults,
      // so their agreement alone does not end the search.
      const bool by_algebra = start < 2 || start == 3;
      const auto found = by_algebra ? algebra.find(start) : std::nullopt;
      Factors<Scalar> factors(found ? *found : random_start(rank));
      const Outcome outcome = descend_from(misfit, factors, found.has_value(), best);
      best.offer(factors, outcome);
      tried_random = tried_random || !found;
      const bool direct = found && start == 0 && outcome.n_iterations <= few_iterations &&
                          outcome.cancellation < cancellation_limit;
      if (direct || is_nearly_exact(outcome.value) ||
          core_.leaves_only_noise(outcome.value, rank)) {
        break;
      }
    }
    return best;
  }

  static Outcome descend_from(Misfit<Scalar>& misfit, Factors<Scalar>& factors, bool is_algebraic,
                              const BestOfStarts<Scalar>& best) {
    constexpr int n_first_sweeps = 8;  // Far from a solution they gain as much as steps, for less.
    constexpr int max_iterations = 100;
    for (int sweep = 0; !is_algebraic && sweep < n_first_sweeps; ++sweep) {
      misfit.sweep(factors, factors.order());
    }
    double previous = 0;
    // A start is dropped once its pace could not bring it level with the best in time.
    const auto is_hopeless = [&](double value, const Factors<Scalar>&) {
      const double gain = std::exchange(previous, value) - value;
      const double within_reach = value - gain * max_iterations / 2;
      return best.n_agreeing > 0 && gain > 0 && within_reach > 1.01 * best.outcome.value;
    };
    // The whole tensor has the last word, so the core needs few digits.
    const Descent<Scalar> descent{1e-5, 1e-4, max_iterations, is_hopeless};
    return levenberg_marquardt(misfit, factors, descent,
                               {is_algebraic ? 1e-5 : 1e-2, factors.order()});
  }

  bool is_nearly_exact(double value) {
    return value <= abs2(1e3 * epsilon<Scalar>) * core_.data().energy();
  }

  FactorList<Scalar> random_start(Index rank) {
    return random_factors<Scalar>(core_.view().shape, rank, core_.data().energy(), random_);
  }

  FactorList<Scalar> padded(FactorList<Scalar> factors) const {
    for (auto& factor : factors) {
      Matrix<Scalar> wider = Matrix<Scalar>::Zero(factor.rows(), rank_);
      std::copy_n(factor.data(), factor.size(), wider.data());
      factor.swap(wider);
    }
    return factors;
  }

  CoreTensor<Scalar> core_;
  Index rank_;
  Random& random_;
  int n_threads_;
};

}  // namespace jointdiag::cp
