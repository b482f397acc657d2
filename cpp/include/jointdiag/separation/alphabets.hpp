#pragma once

#include "jointdiag/separation/lanes.hpp"

// Symbols in Gaussian noise: y = gain (symbol + noise) + offset.
namespace jointdiag::separation {

using Point = std::complex<float>;

struct Alphabet {
  static constexpr int max_size = 16;
  int size;
  int order;  ///< The least power whose mean shows the phase, and
  int sign;   ///< the sign of that mean.
  std::array<Point, max_size> points;
};

constexpr int n_real_alphabets = 2;
constexpr int n_alphabets = 5;

/// BPSK, 4-ASK, QPSK, 8-PSK and 16-QAM, with unit power.
inline const std::array<Alphabet, n_alphabets>& alphabets() {
  static const auto table = [] {
    std::array<Alphabet, n_alphabets> all{
        {{2, 2, 1, {}}, {4, 2, 1, {}}, {4, 4, 1, {}}, {8, 8, 1, {}}, {16, 4, -1, {}}}};
    const auto level = [](int k) { return (2 * static_cast<float>(k) - 3) / std::sqrt(5.0F); };
    for (int k = 0; k < Alphabet::max_size; ++k) {
      for (const int psk : {0, 2, 3}) {
        all[psk].points[k] =
            Point(std::polar(1.0, 2 * static_cast<double>(EIGEN_PI) * k / all[psk].size));
      }
      all[1].points[k] = level(k % 4);
      all[4].points[k] = Point(level(k % 4), level(k / 4)) * std::sqrt(0.5F);
    }
    return all;
  }();
  return table;
}

struct SymbolModel {
  int alphabet = -1;  ///< None if negative.
  Point gain = 1;
  Point inverse_gain = 1;
  Point offset = 0;
  float variance = 1;
};

/// What is known of a symbol once its sample is seen, in the units of the alphabet.
template <class Scalar>
struct Posterior {
  Lanes<Scalar> mean;
  Lanes<Scalar> error;  ///< The sample less `mean`.
  Floats variance;
  Floats nearest;  ///< The squared distance to the nearest point.
  Floats mass;     ///< The likelihood, relative to that point's.
};

template <class Scalar>
EIGEN_ALWAYS_INLINE Posterior<Scalar> posterior(const SymbolModel& model, const Alphabet& alphabet,
                                                Lanes<Scalar> y) {
  using L = Lanes<Scalar>;
  const L sample = (y - L::all(model.offset)) * L::all(model.inverse_gain);
  const Floats precision = Floats::all(0.5F * L::parts / model.variance);
  Floats weights[Alphabet::max_size];
  Floats nearest = Floats::all(std::numeric_limits<float>::max());
  for (int k = 0; k < alphabet.size; ++k) {
    weights[k] = (sample - L::all(alphabet.points[k])).power();
    nearest = min(nearest, weights[k]);
  }
  Floats mass = Floats::zero();
  L mean = L::all(0);
  for (int k = 0; k < alphabet.size; ++k) {
    // A far point gets exactly zero, so that noise-free symbols have no posterior variance at all.
    const Floats exponent = max((nearest - weights[k]) * precision, Floats::all(-21));
    weights[k] = max(exp(exponent) - Floats::all(1e-9F), Floats::zero());
    mass += weights[k];
    mean += L::all(alphabet.points[k]) * weights[k];
  }
  const Floats share = Floats::all(1) / mass;
  mean = mean * share;
  Floats variance = Floats::zero();
  for (int k = 0; k < alphabet.size; ++k) {
    variance = multiply_add(weights[k], (L::all(alphabet.points[k]) - mean).power(), variance);
  }
  return {mean, sample - mean, variance * share, nearest, mass};
}

/// One EM step on a few runs of samples, spread evenly over `length`.
/// Returns the mean log-likelihood before the step.
template <class Scalar>
double improve(SymbolModel& model, const Tile<float>& outputs, Index channel, Index length) {
  using L = Lanes<Scalar>;
  constexpr Index run = 16;  // The same samples for every vector width.
  const Alphabet& alphabet = alphabets()[model.alphabet];
  L means = L::all(0), errors = means, products = means;
  Floats powers = Floats::zero(), squares = powers, variances = powers, nearest = powers,
         logs = powers;
  const Index n_runs = std::min<Index>(length / run, 20);
  for (Index k = 0; k < n_runs; ++k) {
    const Index first = k * (length / run) / n_runs * run;
    for (Index t = first; t < first + run; t += Floats::width) {
      const auto seen = posterior(model, alphabet, L::load(outputs, channel, t));
      means += seen.mean;
      errors += seen.error;
      products += seen.error * seen.mean.conjugate();
      powers += seen.mean.power();
      squares += seen.error.power();
      variances += seen.variance;
      nearest += seen.nearest;
      logs += log(seen.mass);
    }
  }
  const double weight = 1 / static_cast<double>(n_runs * run);
  const double spread = 2.0 / L::parts * model.variance;
  const double likelihood = weight * (logs.sum() - nearest.sum() / spread) -
                            std::log(alphabet.size) -
                            0.5 * L::parts * std::log(EIGEN_PI * spread * std::norm(model.gain));
  // The regression of the errors on the symbols, which keeps its digits when the noise is tiny.
  const Scalar mean = weight * means.sum();
  const Scalar error = weight * errors.sum();
  const double doubt = weight * variances.sum();
  const double power = std::max(weight * powers.sum() - abs2(mean) + doubt, 1e-3);
  const Scalar slope = (weight * products.sum() - error * conjugate(mean) - doubt) / power;
  const double left = weight * squares.sum() + doubt - abs2(error) - abs2(slope) * power;
  if (abs2(1.0 + slope) > 1e-2) {
    model.offset += model.gain * Point(std::complex<double>(error - slope * mean));
    model.gain *= Point(std::complex<double>(1.0 + slope));
    model.inverse_gain = 1.0F / model.gain;
    model.variance = static_cast<float>(std::max(left / abs2(1.0 + slope), 1e-12));
  }
  return likelihood;
}

/// Sets `best` to the likeliest alphabet of a unit-variance output, if any beats every flat law.
/// `phases[k]` is the argument of the mean of y^(2^(k + 1)).
template <class Scalar>
void recognise(SymbolModel& best, const Tile<float>& outputs, Index channel, Index length,
               const std::array<double, 3>& phases) {
  constexpr auto pi = static_cast<double>(EIGEN_PI);
  constexpr double parts = n_parts<Scalar>;
  constexpr double margin = 0.2;  // A uniform law gains 0.18 nats a part on the Gaussian.
  double best_likelihood = margin * parts - 0.5 * parts * std::log(2 / parts * pi * std::exp(1.0));
  for (int k = 0; k < (is_complex<Scalar> ? n_alphabets : n_real_alphabets); ++k) {
    const Alphabet& alphabet = alphabets()[k];
    const double phase =
        (phases[alphabet.order / 4] + (alphabet.sign < 0 ? pi : 0)) / alphabet.order;
    const Point gain(std::polar(0.97, phase));
    SymbolModel model{k, gain, 1.0F / gain, 0, 0.05F};
    double likelihood = 0;
    for (int step = 0; step < 4 && (step < 2 || likelihood > best_likelihood - 0.1); ++step) {
      likelihood = improve<Scalar>(model, outputs, channel, length);
    }
    if (likelihood > best_likelihood) {
      best = model;
      best_likelihood = likelihood;
    }
  }
}

}  // namespace jointdiag::separation
