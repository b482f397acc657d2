#pragma once

#include "jointdiag/separation/outputs.hpp"

namespace jointdiag::separation {

/// A search makes Gaussian outputs reach a statistic of about 25.
constexpr double gaussian_limit = 35;

/// Maps a unit Gaussian, circular if complex, to a variable that is uniform on (-1, 1).
template <class Scalar>
EIGEN_ALWAYS_INLINE Floats to_uniform(Lanes<Scalar> y) {
  const Floats one = Floats::all(1);
  const Floats tail = exp(max(y.power() * Floats::all(-0.5F * n_parts<Scalar>), Floats::all(-30)));
  if constexpr (is_complex<Scalar>) return one - tail - tail;
  // erf(y / sqrt 2) to 2.5e-5: Abramowitz and Stegun 7.1.25.
  const Floats size = abs(y.re);
  const Floats t = one / multiply_add(size, Floats::all(0.33267F), one);
  const Floats factor =
      multiply_add(multiply_add(t, Floats::all(0.7478556F), Floats::all(-0.0958798F)), t,
                   Floats::all(0.3480242F));
  return (one - t * factor * tail) * min(max(y.re * Floats::all(1e12F), -one), one);
}

/// Neyman's smooth test of an output against the Gaussian, with six Legendre polynomials and,
/// for a complex output, its pseudo-variance.
template <class Scalar>
double non_gaussianity(const Tile<float>& outputs, Index channel, Index length) {
  using L = Lanes<Scalar>;
  constexpr int degree = 6;
  L mean = L::all(0), square = mean;
  Floats power = Floats::zero();
  for (Index t = 0; t < length; t += Floats::width) {
    const L y = L::load(outputs, channel, t);
    mean += y;
    square += y * y;
    power += y.power();
  }
  const auto count = static_cast<double>(length);
  const L centre = L::all(mean.sum() / count);
  const double variance = std::max((power.sum() - abs2(mean.sum()) / count) / count, 1e-20);
  const Floats gain = Floats::all(static_cast<float>(1 / std::sqrt(variance)));
  Floats sums[degree];
  unroll<degree>([&](int k) { sums[k] = Floats::zero(); });
  for (Index t = 0; t < length; t += Floats::width) {
    const Floats u = to_uniform((L::load(outputs, channel, t) - centre) * gain);
    Floats lower = Floats::all(1), value = u;
    unroll<degree>([&](int k) {
      sums[k] += value;
      const float ratio = static_cast<float>(k + 1) / static_cast<float>(k + 2);
      lower = std::exchange(value, u * value * Floats::all(1 + ratio) - lower * Floats::all(ratio));
    });
  }
  double total = is_complex<Scalar> ? abs2(square.sum() / variance) : 0;
  for (int k = 0; k < degree; ++k) total += (2 * k + 3) * abs2<double>(sums[k].sum());
  return total / count;
}

template <class Scalar>
Vector<double> non_gaussianity(const Whitened<Scalar>& samples, const Matrix<Scalar>& unmixing,
                               int n_threads) {
  require(samples.cols > 0 && unmixing.cols() == samples.rows, "the samples do not fit the matrix");
  const Index length = Floats::padded(samples.cols);
  const Tile<float> outputs = all_outputs(samples, unmixing, length, n_threads);
  Vector<double> statistics(unmixing.rows());
  parallel_for(unmixing.rows(), 1,
               [&](Index i, int) { statistics[i] = non_gaussianity<Scalar>(outputs, i, length); });
  return statistics;
}

}  // namespace jointdiag::separation
