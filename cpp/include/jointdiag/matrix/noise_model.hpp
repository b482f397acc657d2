#pragma once

#include "jointdiag/matrix/least_squares.hpp"
#include "jointdiag/matrix/likelihood.hpp"

// Decides whether the residual of a fit is additive sensor noise, which calls for least squares.
// The fit's moments cover every matrix of the set.
namespace jointdiag::matrix {

/// Sensor noise N_k shows in the outputs as B N_k B^+, so it piles up along the strongest
/// direction of B. Says whether the residual does, or whether B has no such direction to tell by.
template <class Scalar>
bool may_be_additive(const MatrixSet<Scalar>& set, const Fit<Scalar>& fit) {
  using T = Real<Scalar>;
  const Index n = set.n;
  Matrix<Scalar> unit_rows = fit.estimate.rows;
  normalize_rows(unit_rows);
  const Matrix<Scalar> pattern = gram(unit_rows);
  Index loudest = 0;
  pattern.colwise().squaredNorm().maxCoeff(&loudest);
  Matrix<Scalar> direction = pattern.col(loudest);
  T strength = 0;
  for (int round = 0; round < 3; ++round) {
    direction = product(pattern, Matrix<Scalar>(direction / direction.norm()));
    strength = direction.norm();
  }
  if (strength < 2) return true;

  Matrix<T> energy = fit.moments.energy;
  energy.diagonal().setZero();
  Vector<T> factors = balancing_factors(fit.moments.energy);
  // Even out the rows of the residual, so that only its correlation is left to see.
  factors = product(energy, Vector<T>(factors.cwiseAbs2())).array().rsqrt();
  Matrix<Scalar> probe(1, n);
  for (Index j = 0; j < n; ++j) probe(j) = conjugate(direction(j)) * factors[j];
  const Matrix<Scalar> sensed =
      product(product(probe, fit.estimate.rows), set.matrices(0, set.count));
  const Matrix<Scalar> outputs = product(view(fit.estimate.rows).conjugate(set.hermitian),
                                         column_major(sensed.data(), n, set.count));
  double observed = 0;
  double uncorrelated = 0;
  for (Index i = 0; i < n; ++i) {
    for (Index k = 0; k < set.count; ++k) {
      observed += abs2((outputs(i, k) - probe(i) * fit.moments.diagonals(i, k)) * factors[i]);
    }
    for (Index j = 0; j < n; ++j) uncorrelated += abs2(probe(j) * factors[i]) * energy(j, i);
  }
  return observed > uncorrelated * (1 + 0.1 * (strength - 1));
}

/// The misfit below which additive noise explains the residual better than noise of the sources
/// does: the merit is the latter's likelihood, on the same scale as log f.
template <class Scalar>
double misfit_to_beat(const MatrixSet<Scalar>& set, const Fit<Scalar>& fit, bool definite) {
  const auto count = static_cast<double>(set.count);
  const double freedom = std::max(count - 2, 0.0) * set.n_pairs() / 2;
  // A tiny set cannot tell, so its kind decides.
  if (freedom < 20) return definite ? 0 : infinity;
  double merit = Quality(fit).merit;
  if (definite) {
    // The errors of a sample covariance also follow the power of its sources.
    const Matrix<Real<Scalar>> diagonals = fit.moments.diagonals.real();
    const double coherence = mean_coherence(diagonals, fit.moments.energy);
    const double sampling = std::log(coherence * count * set.n_pairs()) +
                            2 * diagonals.array().log().mean() -
                            4 * fit.estimate.log_determinant / static_cast<double>(set.n);
    merit = std::min(merit, sampling);
  }
  return std::exp(merit - 4 / std::sqrt(freedom));
}

/// Takes steps until the misfit is below `goal`, and says whether it got there.
template <class Scalar>
bool reaches(LeastSquares<Scalar>& solver, double goal) {
  for (int step = 0; step < 40 && !(solver.misfit() < goal) && !solver.is_stuck(); ++step) {
    const bool settled = solver.propose(1, 0);
    const bool hopeless = solver.misfit() - 30 * solver.gain() > goal;
    if (hopeless && (settled || step > 0)) return false;
    solver.advance();
  }
  return solver.misfit() < goal;
}

}  // namespace jointdiag::matrix
