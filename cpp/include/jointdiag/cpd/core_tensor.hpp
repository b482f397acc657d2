#pragma once

#include <memory>

#include "jointdiag/cpd/algebraic_start.hpp"
#include "jointdiag/cpd/observations.hpp"

namespace jointdiag::cp {

/// The number of free parameters of a model.
inline double count_parameters(const Shape& shape, Index rank) {
  const Index per_component = std::accumulate(shape.begin(), shape.end(), 1 - order_of(shape));
  return static_cast<double>(rank) * static_cast<double>(per_component);
}

/// A tensor compressed as far, and as cheaply, as a model of a given rank allows.
template <class Scalar>
class CoreTensor {
 public:
  CoreTensor(const TensorView<Scalar>& tensor, double energy, Index rank, Random& random,
             int n_threads) {
    const auto compress = [&](Index size, Effort effort) {
      compression_ = std::make_unique<Compression<Scalar>>(tensor, size, effort, random, n_threads);
      data_ = std::make_unique<Observations<Scalar>>(compression_->core());
      spectra_ = mode_spectra(view(), n_threads);
      const Index n_dropped = tensor.size() - view().size();
      noise_ = n_dropped > 0 ? (energy - data_->energy()) / static_cast<double>(n_dropped) : 0;
    };
    // At least two spare directions. Up to a multiple of four more cost the first product nothing,
    // but at a high order they would swell the core.
    const Index narrow = tensor.order() > 4 ? rank + 2 : std::max<Index>(8, (rank + 5) / 4 * 4);
    const Index wide = std::max(narrow, 2 * rank + 2);
    compress(narrow, Effort::quick);
    if (data_->energy() > energy * (1 - 1e3 * epsilon<Scalar>)) return;
    const Clarity clarity = judge_spectra(tensor.shape, rank);
    if (clarity == Clarity::faint) compress(wide, Effort::thorough);
    if (clarity == Clarity::crowded && 2 * wide >= 3 * narrow) compress(wide, Effort::quick);
  }

  Observations<Scalar>& data() { return *data_; }
  const TensorView<Scalar>& view() const { return data_->tensor(); }
  const Spectra<Scalar>& spectra() const { return spectra_; }

  /// The factors of the tensor, from those of the core.
  FactorList<Scalar> expand(FactorList<Scalar> factors) const {
    if (data_->scale() != 1) factors[0] *= static_cast<Real<Scalar>>(data_->scale());
    return compression_->expand(std::move(factors));
  }

  /// The largest rank of an unfolding, unless that only reflects the lengths of the modes.
  std::optional<Index> numerical_rank() const {
    Index spanned = 1;
    Index longest = 2;
    for (const auto& spectrum : spectra_) {
      const auto& values = spectrum.values;
      while (spanned < values.size() && values(spanned) > 64 * epsilon<Scalar> * values(0))
        ++spanned;
      longest = std::max(longest, values.size());
    }
    return spanned < longest ? std::optional(spanned) : std::nullopt;
  }

  /// Whether a misfit is no more than the noise that compression dropped would explain.
  bool leaves_only_noise(double value, Index rank) const {
    const double freedom =
        static_cast<double>(view().size()) - count_parameters(view().shape, rank);
    return value < 1.5 * noise_ * freedom;
  }

 private:
  /// How the weakest component shows in the modes that were cut; the worst of them counts.
  enum class Clarity {
    clear,    ///< Well above all that follows it.
    crowded,  ///< More structure follows it, which a wider core would respect.
    faint,    ///< Near the noise, so a quick compression may have missed the real one.
  };

  Clarity judge_spectra(const Shape& shape, Index rank) const {
    Clarity worst = Clarity::clear;
    for (Index mode = 0; mode < order_of(shape); ++mode) {
      const auto& values = spectra_[mode].values;
      if (!compression_->is_cut(mode) || values.size() <= rank) continue;
      if (values(rank - 1) > 4 * values(rank)) continue;
      const Index n_fibres = view().size() / values.size();
      const double noise_edge = noise_ * abs2(std::sqrt(shape[mode]) + std::sqrt(n_fibres));
      worst =
          std::max(worst, values(rank - 1) > 3 * noise_edge ? Clarity::crowded : Clarity::faint);
    }
    return worst;
  }

  std::unique_ptr<Compression<Scalar>> compression_;
  std::unique_ptr<Observations<Scalar>> data_;
  Spectra<Scalar> spectra_;
  double noise_ = 0;  ///< The energy per entry that compression dropped.
};

}  // namespace jointdiag::cp
