#pragma once

#include "jointdiag/tensor/reliability.hpp"

namespace jointdiag::sets {

/// The share of a set's energy that changes sign when `mode` and the next are swapped.
template <class Scalar>
double antisymmetric_share(const TensorView<Scalar>& set, Index mode) {
  if (set.order() != 4 || set.shape[mode] != set.shape[mode + 1]) return 1;
  const Index n = set.shape[mode];
  const Index run = count_entries(set.shape, mode + 2, 4);
  double sum = 0;
  for (const Scalar* slab = set.data; slab < set.data + set.size(); slab += n * n * run) {
    check_interrupt();
    for (Index i = 1; i < n; ++i) {
      for (Index j = 0; j < i; ++j) {
        const Scalar* lower = slab + (i * n + j) * run;
        const Scalar* upper = slab + (j * n + i) * run;
        for (Index r = 0; r < run; ++r) sum += abs2(lower[r] - upper[r]);
      }
    }
  }
  return sum / 2 / energy_of(set);
}

/// The ties that the entries themselves show.
template <class Scalar>
TensorStructure exact_symmetry(const TensorView<Scalar>& set) {
  if (!is_exact<Scalar>(antisymmetric_share(set, 1))) return TensorStructure::general;
  return is_exact<Scalar>(antisymmetric_share(set, 2)) ? TensorStructure::symmetric
                                                       : TensorStructure::indscal;
}

/// Noise hides a symmetry, and a conjugate tie is none. So this refits a model with the ties that
/// its factors suggest, and keeps them if they add no more error than noise would.
template <class Scalar>
TensorStructure add_hidden_ties(const TensorView<Scalar>& set, TensorStructure known,
                                Model<Scalar>& model, int n_threads) {
  const auto rank = static_cast<double>(model.diagonals.cols());
  const double noise = noise_per_entry(set, model);
  for (const auto structure :
       {TensorStructure::symmetric, TensorStructure::hermitian, TensorStructure::indscal}) {
    if (structure == known) break;
    if (!fits_shape(structure, set.shape)) continue;
    if (structure == TensorStructure::hermitian && !is_complex<Scalar>) continue;
    ModeMatrices<Scalar> factors = model.factors;
    if (!(impose_ties(structure, factors) < 0.3)) continue;
    Model<Scalar> tied = fit_diagonals(set, std::move(factors), n_threads);
    refine(set, structure, {std::nullopt, 100, n_threads}, tied);
    // Each unknown that is removed gives back the noise of one entry, on average.
    const double n_removed =
        rank * static_cast<double>(set.shape[1]) * (structure == TensorStructure::indscal ? 1 : 2);
    const bool plausible = tied.error - model.error < (2 * n_removed + 10) * noise;
    if (tied.status == Status::converged && (plausible || is_exact<Scalar>(tied.error))) {
      model = std::move(tied);
      return structure;
    }
  }
  return known;
}

}  // namespace jointdiag::sets
