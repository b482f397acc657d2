#pragma once

#include "jointdiag/matrix/least_squares.hpp"
#include "jointdiag/matrix/likelihood.hpp"

// Decides whether the residual of a fit is additive sensor noise, which calls for least squares.
// The fit's moments cover every matrix of the set.
namespace jointdiag::matrix {

/// The leading eigenvector of a semidefinite matrix, roughly, and its eigenvalue.
template <class Scalar>
std::pair<Matrix<Scalar>, double> strongest_direction(const Matrix<Scalar>& matrix) {
  Index loudest = 0;
  for (Index j = 1; j < matrix.cols(); ++j) {
    if (matrix.col(j).squaredNorm() > matrix.col(loudest).squaredNorm()) loudest = j;
  }
  Matrix<Scalar> direction = matrix.col(loudest);
  Real<Scalar> strength = direction.norm();
  for (int round = 0; round < 3; ++round) {
    direction = product(matrix, Matrix<Scalar>(direction * (1 / strength)));
    strength = direction.norm();
  }
  return {direction * (1 / strength), strength};
}

/// Sensor noise N_k shows in the outputs as B N_k B^+, so it piles up along this direction.
template <class Scalar>
struct NoisePattern {
  Matrix<Scalar> direction;  ///< For rows of unit norm.
  double strength = 1;       ///< Near 1 if B is nearly orthogonal, which hides the pattern.

  explicit NoisePattern(Matrix<Scalar> rows) {
    normalize_rows(rows);
    std::tie(direction, strength) = strongest_direction(gram(rows));
  }
};

/// How far the residual follows the pattern: near 1 for additive noise and near 0 for noise of
/// the sources.
template <class Scalar>
double pattern_score(const MatrixSet<Scalar>& set, const Fit<Scalar>& fit,
                     const NoisePattern<Scalar>& pattern) {
  using T = Real<Scalar>;
  const Index n = set.n;
  const auto& [direction, strength] = pattern;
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
  return (observed / uncorrelated - 1) / (strength - 1);
}

/// White noise puts the same energy into every direction, so the weakest one bounds it.
template <class Scalar>
double white_noise_bound(const MatrixSet<Scalar>& set, const Estimate<Scalar>& estimate) {
  const auto weakest = strongest_direction(gram(adjoint(estimate.rows))).first;
  const double energy = product(adjoint(weakest), set.matrices(0, set.count)).squaredNorm();
  return 4 * static_cast<double>(set.n) * energy;
}

/// The two models free the diagonals in different coordinates. This is the difference that it
/// makes to their likelihoods, which matters for a few nearly parallel columns.
template <class Scalar>
double volume_correction(const MatrixSet<Scalar>& set, const Estimate<Scalar>& estimate) {
  Matrix<Scalar> overlaps = estimate.mixing.adjoint();
  normalize_rows(overlaps);
  overlaps = gram(overlaps);
  Matrix<Scalar> squares = overlaps;
  for (Index at = 0; at < squares.size(); ++at) squares(at) *= set.mirror(squares(at));
  const double logarithm = 2 * invert_in_place(overlaps) - invert_in_place(squares);
  return (set.hermitian ? 1 : 2) * logarithm / set.n_pairs();
}

/// The misfit below which additive noise explains the residual better than noise of the sources
/// does; zero if it cannot. The merit is the latter's likelihood, on the scale of log f.
template <class Scalar>
double misfit_to_beat(const MatrixSet<Scalar>& set, const Fit<Scalar>& fit, bool definite) {
  const auto count = static_cast<double>(set.count);
  const double freedom = (count - 2) * set.n_pairs() / 2;
  // A tiny set cannot tell, so its kind decides.
  if (freedom < 20) return definite ? 0 : infinity;
  double merit = Quality(fit).merit;
  const double slack = std::exp(-4 / std::sqrt(freedom));
  // Other sets go straight to the trial: there a wrong fit can absorb the noise that shows here.
  if (definite) {
    const NoisePattern pattern(fit.estimate.rows);
    if (pattern.strength >= 2 && !(pattern_score(set, fit, pattern) > 0.1)) return 0;
    // The errors of a sample covariance also follow the power of its sources.
    const Matrix<Real<Scalar>> diagonals = fit.moments.diagonals.real();
    const double coherence = mean_coherence(diagonals, fit.moments.energy);
    const double sampling = std::log(coherence * count * set.n_pairs()) +
                            2 * diagonals.array().log().mean() -
                            4 * fit.estimate.log_determinant / static_cast<double>(set.n);
    merit = std::min(merit, sampling);
  }
  if (set.n < 24) merit += volume_correction(set, fit.estimate);
  return slack * std::exp(merit);
}

/// Tries least squares from a rival fit. A misfit far below `goal` settles the question.
/// Otherwise the advantage must grow with how much less diagonal it leaves the set, since least
/// squares can explain any recording a little better by giving up on its weak directions.
template <class Scalar>
bool wins(const MatrixSet<Scalar>& set, const Fit<Scalar>& rival, double goal, bool may_move,
          LeastSquares<Scalar>& solver) {
  const double bound = white_noise_bound(set, rival.estimate);
  const double merit = Quality(rival).merit;
  constexpr double decisive = 1.5;
  const auto advantage = [&] {
    return solver.misfit() < bound ? std::log(goal / solver.misfit()) : -1;
  };
  // A long trial needs progress or some sign of additive noise, or it would slow every recording.
  double earlier = solver.misfit();
  const auto has_sign = [&] {
    return pattern_score(set, rival, NoisePattern(rival.estimate.rows)) > 0.15;
  };
  for (int step = 0; may_move && step < 50 && advantage() < decisive && !solver.is_stuck();
       ++step) {
    if (step % 5 == 4) {
      if (solver.misfit() > 0.8 * earlier && !has_sign()) break;
      earlier = solver.misfit();
    }
    const bool settled = solver.propose(1, 0, 25 + 5 * step);
    if (advantage() < 0 && solver.misfit() - 30 * solver.gain() > std::min(goal, bound) &&
        (settled || step > 2))
      return false;
    solver.advance();
    if (settled) break;
  }
  if (advantage() >= decisive || !(advantage() > 0)) return advantage() > 0;
  Fit<Scalar> fit{Estimate<Scalar>::from_mixing(solver.mixing()), {}, false};
  measure_all(set, fit);
  return advantage() > 0.4 * (Quality(fit).merit - merit);
}

}  // namespace jointdiag::matrix
