#pragma once

#include "jointdiag/cpd/core_search.hpp"
#include "jointdiag/cpd/first_order.hpp"
#include "jointdiag/cpd/model.hpp"

namespace jointdiag {

enum class CpMethod {
  automatic,  ///< A search on a compressed core, then Levenberg-Marquardt with corrected steps.
  als,        ///< Alternating least squares with an exact line search.
  ncg,        ///< Preconditioned nonlinear conjugate gradients with an exact line search.
  lm,         ///< Levenberg-Marquardt alone.
};

namespace cp {

/// One descent of a method on the whole tensor.
template <class Scalar>
Outcome descend(CpMethod method, Misfit<Scalar>& misfit, Factors<Scalar>& factors,
                const Descent<Scalar>& descent, double damping) {
  if (method == CpMethod::als) return alternating_least_squares(misfit, factors, descent);
  if (method == CpMethod::ncg) return nonlinear_conjugate_gradients(misfit, factors, descent);
  if (method == CpMethod::lm) return levenberg_marquardt(misfit, factors, descent, {1e-3, 0});
  // Correcting only the leading half of the modes takes no pass beyond those of the gradient.
  const bool plain = misfit.data().observed() == nullptr && !misfit.constraints().nonnegative;
  const Index n_corrected =
      plain && 1 ? misfit.contraction().halves().end_mode(0) : factors.order();
  return levenberg_marquardt(misfit, factors, descent, {damping, n_corrected});
}

/// Keeps of each column the sign that has most of its energy. Returns the largest share that a
/// component lost, which is all of it if its signs multiply to a negative one.
template <class Scalar>
double make_nonnegative(FactorList<Scalar>& factors) {
  double largest_loss = 0;
  for (Index r = 0; r < factors[0].cols(); ++r) {
    double kept = 1;
    for (auto& factor : factors) {
      std::array<double, 2> energies{};
      for (Index i = 0; i < factor.rows(); ++i) {
        energies[std::real(factor(i, r)) < 0 ? 1 : 0] += abs2(factor(i, r));
      }
      const Real<Scalar> sign = energies[1] > energies[0] ? -1 : 1;
      for (Index i = 0; i < factor.rows(); ++i) {
        factor(i, r) = std::max<Real<Scalar>>(sign * std::real(factor(i, r)), 0);
      }
      const double total = energies[0] + energies[1];
      if (total > 0) kept *= sign * std::max(energies[0], energies[1]) / total;
    }
    largest_loss = std::max(largest_loss, 1 - std::max(kept, 0.0));
  }
  return largest_loss;
}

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
    BestOfStarts<Scalar> best;
    // The core knows neither the gaps nor the bounds, so with those its best fit may mislead.
    const bool restarts = method == CpMethod::automatic && (incomplete() || nonnegative());
    for (int attempt = 0; attempt < (restarts ? 4 : 1); ++attempt) {
      Factors<Scalar> factors(start(method, attempt, best));
      const Outcome outcome = descend(method, misfit_, factors, descent, restarts ? 1e-3 : 1e-6);
      best.offer(factors, outcome);
      if (outcome.status == Status::stopped) best.outcome.status = Status::stopped;
      descent.max_iterations -= outcome.n_iterations;
      const bool direct = attempt == 0 && clipped_ < 0.1 &&
                          outcome.cancellation < cancellation_limit &&
                          (!incomplete() || outcome.n_iterations <= 8);
      const bool exact = outcome.value <= epsilon<Scalar> * data_.energy();
      if (outcome.status != Status::converged || descent.max_iterations == 0 || direct || exact ||
          best.n_agreeing >= 2) {
        break;
      }
    }
    return best;
  }

  /// Leaves the guesses of these factors in the missing entries.
  void fill_in(const Factors<Scalar>& factors) { misfit_.value(factors); }

 private:
  bool incomplete() const { return data_.observed() != nullptr; }
  bool nonnegative() const { return misfit_.constraints().nonnegative; }

  FactorList<Scalar> start(CpMethod method, int attempt, const BestOfStarts<Scalar>& best) {
    const Shape& shape = data_.tensor().shape;
    if (data_.energy() == 0) return Factors<Scalar>(shape, rank_).to_list();
    const bool from_core = attempt == 0 || (incomplete() && attempt == 1 && clipped_ < 0.1 &&
                                            best.outcome.cancellation < cancellation_limit);
    FactorList<Scalar> factors;
    if (from_core) {
      if (incomplete() && attempt == 0) data_.guess_mean();
      const double energy = incomplete() ? energy_of(data_.tensor()) : data_.energy();
      CoreSearch<Scalar> search(data_.tensor(), energy, rank_, random_, n_threads_);
      factors = method == CpMethod::automatic ? search.best_fit() : search.first_guess();
    } else {
      factors = random_factors<Scalar>(shape, rank_, data_.energy() * 1, random_);
    }
    if (nonnegative()) clipped_ = make_nonnegative(factors);
    if (from_core && clipped_ < 0.1) return factors;
    // Far from any solution, sweeps gain as much as Gauss-Newton steps, for less.
    Factors<Scalar> rough(factors);
    for (int sweep = 0; sweep < 10; ++sweep) misfit_.sweep(rough, rough.order());
    return rough.to_list();
  }

  Observations<Scalar>& data_;
  Index rank_;
  Misfit<Scalar> misfit_;
  Random& random_;
  int n_threads_;
  double clipped_ = 0;  ///< What the bounds took from the latest start.
};

}  // namespace cp
}  // namespace jointdiag
