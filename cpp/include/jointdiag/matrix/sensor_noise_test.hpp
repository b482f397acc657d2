#pragma once

#include "jointdiag/matrix/noise_model.hpp"

// Covariances of noisy sensors all hold the same multiple of B B^H, which biases Pham's criterion.
namespace jointdiag::matrix {

struct SensorNoise {
  bool is_likely = false;  ///< Sampling cannot explain the score, though additive noise may.
  bool is_steady = false;  ///< The matrices agree on it, which they do not under additive noise.

  bool is_clear() const { return is_likely && is_steady; }
};

/// The score test along the strongest direction of B. The fit's moments cover the set.
template <class Scalar>
SensorNoise test_sensor_noise(const MatrixSet<Scalar>& set, const Fit<Scalar>& fit) {
  const NoisePattern pattern(fit.estimate.rows);
  using T = Real<Scalar>;
  const Index n = set.n;
  const Matrix<T> diagonals = fit.moments.diagonals.real();
  const Matrix<T> reciprocals = diagonals.cwiseInverse();
  const Vector<Scalar> weights =
      pattern.direction.col(0).cwiseProduct(fit.estimate.rows.rowwise().norm());
  Matrix<Scalar> probes(n, set.count);
  Vector<double> scores = Vector<double>::Zero(set.count);
  for (Index k = 0; k < set.count; ++k) {
    for (Index i = 0; i < n; ++i) {
      probes(i, k) = weights[i] * reciprocals(i, k);
      scores[k] -= abs2(weights[i]) * reciprocals(i, k);
    }
  }
  probes = product(adjoint(fit.estimate.rows), probes);
  for (Index k = 0; k < set.count; ++k) {
    for (Index j = 0; j < n; ++j)
      scores[k] += std::real(probes.col(k).dot(set[k].col(j)) * probes(j, k));
  }
  // The information on the noise of each pair, less what its two leaks can mimic.
  const auto count = static_cast<T>(set.count);
  const Matrix<T> ratios = product(reciprocals, diagonals.transpose());
  const Matrix<T> both = gram(reciprocals);
  const Vector<T> sums = reciprocals.rowwise().sum();
  double information = 0;
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < j; ++i) {
      const double mimicked = (ratios(j, i) * abs2(sums[i]) + ratios(i, j) * abs2(sums[j]) -
                               2 * count * sums[i] * sums[j]) /
                              (ratios(i, j) * ratios(j, i) - count * count);
      information += abs2(weights[i] * weights[j]) * (both(i, j) - mimicked);
    }
  }
  const double expected =
      information * mean_coherence(diagonals, fit.moments.energy) * 4 / n_parts<Scalar>;
  const double scatter = (scores.array() - scores.mean()).square().sum();
  return {scores.sum() > 4 * std::sqrt(expected), scores.sum() > 3 * std::sqrt(scatter)};
}

}  // namespace jointdiag::matrix
