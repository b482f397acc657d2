#pragma once

#include "jointdiag/core/random.hpp"
#include "jointdiag/cpd/stopping.hpp"

// Starts that need no algebra, and the choice among several.
namespace jointdiag::cp {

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

  /// Whether two descents have ended at the best value.
  bool is_confirmed() const { return n_agreeing >= 2; }
};

}  // namespace jointdiag::cp
