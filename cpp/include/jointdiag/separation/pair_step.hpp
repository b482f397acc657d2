#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "jointdiag/core/types.hpp"

// Fisher scoring, pair by pair. Noise is correlated across the outputs, and would pass for
// leakage, so each pair has three unknowns: the leaks E_ij and conj(E_ji), and the noise
// covariance.
namespace jointdiag::separation {

/// Three symmetric real equations. A complex pair has one set for each part.
struct PairEquations {
  std::array<double, 3> diagonal{};
  double leak_coupling = 0;
  std::array<double, 2> noise_coupling{};
  std::array<double, 3> gradient{};

  void add(double weight, const PairEquations& other) {
    leak_coupling += weight * other.leak_coupling;
    for (int k = 0; k < 2; ++k) noise_coupling[k] += weight * other.noise_coupling[k];
    for (int k = 0; k < 3; ++k) {
      diagonal[k] += weight * other.diagonal[k];
      gradient[k] += weight * other.gradient[k];
    }
  }
};

/// Equations with the leaks eliminated: leaks = `leaks` - `sensitivity` noise.
struct PairSolution {
  std::array<double, 2> leaks;
  std::array<double, 2> sensitivity;
  std::array<double, 2> variance;  ///< Per sample, if the noise is known.
  double noise;                    ///< The noise covariance that this pair would choose alone,
  double noise_information;        ///< and its information per sample.
  double pattern = 0;              ///< The covariance that white sensor noise would give.
  double scale = 0;                ///< The product of the two variances that it would give.

  explicit PairSolution(const PairEquations& equations) {
    constexpr double ridge = 1e-6;
    const auto& [diagonal, coupling, link, gradient] = equations;
    const double first = std::max(diagonal[0], 1e-100) * (1 + ridge);
    const double second = std::max(diagonal[1], 1e-100) * (1 + ridge);
    const double determinant =
        std::max(first * second - coupling * coupling, ridge * first * second);
    variance = {second / determinant, first / determinant};
    const auto solve = [&, off = coupling / determinant](double a, double b) {
      return std::array<double, 2>{variance[0] * a - off * b, variance[1] * b - off * a};
    };
    leaks = solve(gradient[0], gradient[1]);
    sensitivity = solve(link[0], link[1]);
    noise_information = std::max(diagonal[2] - link[0] * sensitivity[0] - link[1] * sensitivity[1],
                                 ridge * std::max(diagonal[2], 1e-100));
    noise = (gradient[2] - link[0] * leaks[0] - link[1] * leaks[1]) / noise_information;
  }
};

/// Draws the noise covariances of all pairs towards one level of white sensor noise, as far as
/// they agree with it, and updates the leaks and their variances. `count` is the number of real
/// samples, and `max_level` the level at which an output would be all noise.
inline void pool_noise(std::vector<PairSolution>& pairs, double count, double max_level) {
  double along = 0;
  double pattern_energy = 1e-300;
  double total_scale = 1e-300;
  for (const auto& pair : pairs) {
    along += pair.noise_information * pair.pattern * pair.noise;
    pattern_energy += pair.noise_information * pair.pattern * pair.pattern;
    total_scale += pair.noise_information * pair.scale;
  }
  // A level within two standard errors of zero would only add its own error to the leaks.
  const double significance = count * along * along / pattern_energy + 1e-30;
  const double level = std::clamp(along / pattern_energy, 0.0, max_level) *
                       std::max(0.0, 1 - abs2(4 / significance));
  double misfit = 0;
  for (const auto& pair : pairs)
    misfit += pair.noise_information * abs2(pair.noise - level * pair.pattern);
  const auto n = static_cast<double>(pairs.size());
  const double colour = std::max(count * misfit - n - 3 * std::sqrt(2 * n), 0.0) / total_scale;

  for (auto& pair : pairs) {
    const double prior = 1 / (colour * pair.scale + 1e-6 / pair.noise_information);
    const double information = pair.noise_information + prior;
    pair.noise = (pair.noise_information * pair.noise + prior * level * pair.pattern) / information;
    for (int k = 0; k < 2; ++k) {
      pair.leaks[k] -= pair.sensitivity[k] * pair.noise;
      pair.variance[k] = (pair.variance[k] + abs2(pair.sensitivity[k]) / information) / count;
    }
  }
}

}  // namespace jointdiag::separation
