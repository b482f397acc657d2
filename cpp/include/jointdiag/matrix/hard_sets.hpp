#pragma once

#include "jointdiag/matrix/least_squares.hpp"
#include "jointdiag/matrix/starts.hpp"

// When additive noise swamps the weakest directions of a badly conditioned mixture, least squares
// has local minima, and even its optimum may say little about those directions.
namespace jointdiag::matrix {

/// The fit's moments cover the set.
template <class Scalar>
bool is_hard(const LeastSquares<Scalar>& solver, const Fit<Scalar>& fit) {
  const double entries = static_cast<double>(fit.moments.n_measured * fit.estimate.rows.rows());
  return solver.stiffness() > 100 && Quality(fit).level * std::sqrt(entries) > 0.3;
}

/// A random mixture with the spectrum of the set, which no noise has led astray.
template <class Scalar>
Matrix<Scalar> random_mixing(const MatrixSet<Scalar>& set, Random& random) {
  Matrix<Scalar> colouring = preconditioner(set);
  invert_in_place(colouring);
  return product(colouring, random_rotation<Scalar>(set.n, random));
}

/// Fits again from random mixtures until the lowest misfit has been
/// found twice. Leaves the best in `solver` and `fit`.
template <class Scalar>
void restart_least_squares(const MatrixSet<Scalar>& set, LeastSquares<Scalar>& solver,
                           Fit<Scalar>& fit, double negligible, Random& random,
                           Search<Scalar>& search) {
  for (int attempt = 0; attempt < 4 && !search.is_over(); ++attempt) {
    LeastSquares other(set, random_mixing(set, random));
    Fit<Scalar> candidate = fit_least_squares(set, other, negligible, 150, search);
    const double ratio = other.misfit() / solver.misfit();
    const bool confirmed =
        std::abs(ratio - 1) < 0.01 / static_cast<double>(set.count) && candidate.converged;
    if (ratio < 1 || confirmed) {
      solver = std::move(other);
      fit = std::move(candidate);
    }
    if (confirmed) return;
  }
}

/// The typical leak between components that the noise causes, found by adding as much noise again
/// and seeing how far the optimum moves.
template <class Scalar>
double predicted_leak(const MatrixSet<Scalar>& set, const Estimate<Scalar>& estimate, double misfit,
                      Random& random) {
  constexpr int n_draws = 3;
  constexpr double share = 1e-2;  // Of the noise, so that one linear step measures its effect.
  const double variance =
      misfit / (static_cast<double>(std::max<Index>(set.count - 2, 1)) * set.n_pairs());
  const auto deviation =
      static_cast<Real<Scalar>>(share * std::sqrt(variance / (2 * n_parts<Scalar>)));
  const auto step_for = [&](const MatrixSet<Scalar>& data) {
    LeastSquares solver(data, estimate.mixing, 0);
    solver.propose(0, 0);
    return product(estimate.rows, solver.proposal());
  };
  const Matrix<Scalar> unmoved = step_for(set);
  Matrix<Scalar> noisier(set.n * set.n, set.count);
  Matrix<Scalar> mirrored;
  double power = 0;
  for (int draw = 0; draw < n_draws; ++draw) {
    for (Index k = 0; k < set.count; ++k) {
      const Matrix<Scalar> noise = random.normal<Scalar>(set.n, set.n);
      set.copy_dagger(noise, mirrored);
      for (Index at = 0; at < noise.size(); ++at) {
        noisier(at, k) = set[k](at) + deviation * (noise(at) + mirrored(at));
      }
    }
    power += abs2(off_diagonal_rms<Scalar>(step_for(set.like(noisier)) - unmoved));
  }
  return std::sqrt(power / n_draws) / share;
}

}  // namespace jointdiag::matrix
