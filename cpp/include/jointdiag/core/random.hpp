#pragma once

#include <cstdint>
#include <random>

#include "jointdiag/core/types.hpp"

namespace jointdiag {

/// Seeded draws. The standard fixes its engines but not its distributions, so these are spelled
/// out to give the same numbers on every platform.
class Random {
 public:
  explicit Random(std::uint64_t seed = 0) : engine_(seed * 0x9E3779B97F4A7C15U + 1) {}

  /// Uniform on (0, 1).
  double uniform() { return (static_cast<double>(engine_() >> 12) + 0.5) * 0x1p-52; }

  /// Standard normal in each part.
  template <class Scalar>
  Scalar normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    const double angle = 2 * static_cast<double>(EIGEN_PI) * uniform();
    return make_scalar<Scalar>(static_cast<Real<Scalar>>(radius * std::cos(angle)),
                               static_cast<Real<Scalar>>(radius * std::sin(angle)));
  }

  template <class Scalar>
  Matrix<Scalar> normal(Index rows, Index cols) {
    Matrix<Scalar> draws(rows, cols);
    for (Index i = 0; i < draws.size(); ++i) draws(i) = normal<Scalar>();
    return draws;
  }

 private:
  // Knuth's MMIX generator: one word of state, so that seeding is free.
  std::linear_congruential_engine<std::uint64_t, 6364136223846793005U, 1442695040888963407U, 0U>
      engine_;
};

}  // namespace jointdiag
