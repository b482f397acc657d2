#pragma once

#include "jointdiag/cpd/cold_fit.hpp"

// Estimates the rank: first from the singular values of the unfoldings, then by fitting its
// neighbours. Both ask whether a component is larger than white noise alone would make it.
namespace jointdiag::cp {

/// How far above its elbow a spectrum must go on to count as fading.
constexpr Index fading_length = 8;

/// What the singular values of an unfolding say of the rank.
struct SpectralRank {
  Index above_noise = 0;  ///< How many of them are.
  Index rank = 1;
  /// They end in a step down to a floor of noise.
  bool has_floor = false;
  /// They fade away, as where the model is only an approximation; `rank` is then their elbow.
  bool fades = false;
};

/// Reads the leading `energies`, the squared singular values of a rows x cols matrix.
inline SpectralRank read_spectrum(const std::vector<double>& energies, double total, double rows,
                                  double cols, double rounding) {
  const auto count = static_cast<Index>(energies.size());
  Index rank = 0;
  for (double tail = total; rank < count && energies[rank] > rounding * total; ++rank) {
    const double height = rows - static_cast<double>(rank);
    const double width = cols - static_cast<double>(rank);
    const double edge =
        abs2(1.05 * (std::sqrt(height) + std::sqrt(width))) * tail / (height * width);
    if (energies[rank] < edge) break;
    tail -= energies[rank];
  }
  const auto step = [&](Index kept) {
    return energies[kept - 1] / std::max(energies[kept], rounding * total / 2);
  };
  if (rank == 0) return {};
  // The first step is often only that of the mean, so it counts last.
  Index elbow = 1;
  for (Index kept = 2; kept <= std::min(rank, count - 1); ++kept) {
    // The smallest values of noise are spread widely, so a late step must be a large one.
    if (8 * kept > 7 * count && step(kept) < 10) continue;
    if (step(kept) > (elbow == 1 ? 2 : step(elbow))) elbow = kept;
  }
  if (rank >= elbow + fading_length && energies[1] > 30 * energies[rank - 1]) {
    return {rank, elbow, false, true};
  }
  return {rank, rank, rank + 2 < count && step(rank) > 2, false};
}

template <class Scalar>
SpectralRank spectral_rank(const TensorView<Scalar>& tensor, Random& random, int n_threads) {
  const double total = energy_of(tensor);
  SpectralRank best;
  for (Index mode = 0; mode < tensor.order(); ++mode) {
    const Index length = tensor.shape[mode];
    const Index n_fibres = tensor.size() / length;
    const Index side = std::min(length, n_fibres);
    // Long modes are judged by their leading values, which is far cheaper than finding all.
    Tensor<Scalar> leading;
    const Index count = std::min<Index>(side, 128);
    if (count < length) {
      const Matrix<Scalar> basis = iterate_basis(tensor, mode, count, 3, random, n_threads);
      leading = mode_product(tensor, mode, adjoint(basis), n_threads);
    }
    const auto values =
        hermitian_eigen(mode_gram(count < length ? leading.view() : tensor, mode, n_threads))
            .values;
    const SpectralRank found =
        read_spectrum({values.begin(), values.end()}, total, static_cast<double>(length),
                      static_cast<double>(n_fibres), 256 * epsilon<Scalar>);
    const auto merit = [](const SpectralRank& s) { return std::pair(s.above_noise, s.has_floor); };
    if (merit(found) > merit(best)) best = found;
  }
  return best;
}

template <class Scalar>
class RankEstimate {
 public:
  RankEstimate(Observations<Scalar>& data, const Constraints& constraints, Random& random,
               int n_threads)
      : data_(data), constraints_(constraints), random_(random), n_threads_(n_threads) {}

  Index find() {
    if (data_.energy() == 0) return 1;
    const SpectralRank first = from_spectra();
    Index rank = first.rank;
    while (rank > 1 && !is_significant(rank)) --rank;
    // Without a floor the rank may be far higher, and the first components may each gain little.
    const Index patience = first.has_floor ? 1 : first.fades ? 2 : 6;
    for (Index next = rank + 1; next <= rank + patience && !is_exact(rank) && freedom(next) > 0;
         ++next) {
      if (is_significant(next)) rank = next;
      // With no end to the structure in sight, the elbow is the only natural choice.
      if (first.fades && rank >= first.rank + fading_length) return first.rank;
    }
    return rank;
  }

 private:
  SpectralRank from_spectra() {
    if (data_.observed() == nullptr) return spectral_rank(data_.tensor(), random_, n_threads_);
    // Each fit guesses the missing entries better, which clears the spectra for the next.
    data_.guess_mean();
    SpectralRank found = spectral_rank(data_.tensor(), random_, n_threads_);
    for (int round = 0; round < 4; ++round) {
      const Index tried = found.rank;
      fit(tried);
      found = spectral_rank(data_.tensor(), random_, n_threads_);
      if (found.rank == tried) break;
    }
    return found;
  }

  double fit(Index rank) {
    ColdFit<Scalar> cold(data_, rank, constraints_, random_, n_threads_);
    const auto best =
        cold.run(CpMethod::automatic,
                 {1e-5, 1e-3, 60, [](double, const Factors<Scalar>&) { return false; }});
    cold.fill_in(best.factors);
    values_.resize(std::max<std::size_t>(values_.size(), rank + 1), -1);
    return values_[rank] = best.outcome.value;
  }

  double value(Index rank) {
    return rank < static_cast<Index>(values_.size()) && values_[rank] >= 0 ? values_[rank]
                                                                           : fit(rank);
  }

  double freedom(Index rank) const {
    return static_cast<double>(data_.n_observed()) - count_parameters(data_.tensor().shape, rank);
  }

  bool is_exact(Index rank) { return value(rank) <= 256 * epsilon<Scalar> * data_.energy(); }

  /// Whether the last component gains more than the best rank-one fit to white noise could.
  bool is_significant(Index rank) {
    if (is_exact(rank - 1)) return false;
    double noise_norm = 0;
    for (const Index length : data_.tensor().shape) noise_norm += std::sqrt(length);
    const double gain = value(rank - 1) - value(rank);
    return is_exact(rank) || gain * freedom(rank) > 1.5 * abs2(noise_norm) * value(rank);
  }

  Observations<Scalar>& data_;
  const Constraints& constraints_;
  Random& random_;
  int n_threads_;
  std::vector<double> values_;  ///< The misfit at each rank, or -1 before it is fitted.
};

}  // namespace jointdiag::cp
