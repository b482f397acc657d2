#pragma once

#include "jointdiag/separation/cumulant_sweeps.hpp"
#include "jointdiag/separation/zero_kurtosis.hpp"

namespace jointdiag::separation {

enum class Effort {
  quick,     ///< A few iterations on the kurtosis.
  thorough,  ///< Where the kurtosis is too weak a guide, other contrasts take over.
  sweeps,    ///< And where it is not, T-ALUJA-A follows.
};

template <class Scalar>
struct Start {
  Matrix<Scalar> unmixing;
  bool is_clear;  ///< Whether it is plain that no output is Gaussian.
};

/// Combines `rows` into outputs that are as far from Gaussian as they can be.
template <class Scalar>
Start<Scalar> non_gaussian_start(const Whitened<Scalar>& samples, const Matrix<Scalar>& rows,
                                 Effort effort, int n_threads, Random random = Random()) {
  require(samples.cols > 0 && rows.rows() > 0, "the start needs samples and rows");
  const WhiteSample<Scalar> white(samples, rows, n_threads);
  const auto needed = static_cast<int>(8 + std::sqrt(rows.rows()));
  Rotation<Scalar> found = kurtosis_start(white, needed, random);
  if (found.is_clear && effort == Effort::sweeps) {
    const auto swept = cumulant_sweeps(white, found.matrix);
    found.is_clear = swept.has_value();
    found.matrix = swept.value_or(found.matrix);
  }
  if (!found.is_clear && effort != Effort::quick) {
    found = zero_kurtosis_start(white, found.matrix, needed, random);
  }
  Matrix<Scalar> unmixing = product(found.matrix, white.whitener);
  normalize_rows(unmixing);
  return {std::move(unmixing), found.is_clear};
}

}  // namespace jointdiag::separation
