#pragma once

#include "jointdiag/separation/cumulant_sweeps.hpp"
#include "jointdiag/separation/zero_kurtosis.hpp"

namespace jointdiag::separation {

enum class Effort {
  quick,       ///< A few iterations on the kurtosis.
  thorough,    ///< Where the kurtosis is too weak a guide, other contrasts take over.
  persistent,  ///< Outputs that still look Gaussian begin again.
  sweeps,      ///< And where the kurtosis is clear, T-ALUJA-A follows.
};

template <class Scalar>
struct Start {
  Matrix<Scalar> unmixing;
  bool is_clear;  ///< Whether it is plain that no output is Gaussian.
};

/// Combines `rows` into outputs that are as far from Gaussian as they can be.
template <class Scalar>
Start<Scalar> non_gaussian_start(const Whitened<Scalar>& samples, const Matrix<Scalar>& rows,
                                 Effort effort, int n_threads) {
  require(samples.cols > 0 && rows.rows() > 0, "the start needs samples and rows");
  const WhiteSample<Scalar> white(samples, rows, n_threads);
  Rotation<Scalar> found = kurtosis_start(white);
  if (found.is_clear && effort == Effort::sweeps) {
    const auto swept = cumulant_sweeps(white, found.matrix);
    found.is_clear = swept.has_value();
    found.matrix = swept.value_or(found.matrix);
  }
  if (!found.is_clear && effort >= Effort::thorough) found = other_contrasts(white, found.matrix);
  if (effort >= Effort::persistent) thin_crowd(white, found);
  Matrix<Scalar> unmixing = product(found.matrix, white.whitener);
  normalize_rows(unmixing);
  return {std::move(unmixing), found.is_clear};
}

}  // namespace jointdiag::separation
