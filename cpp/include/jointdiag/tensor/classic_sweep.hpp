#pragma once

#include "jointdiag/core/interrupt.hpp"
#include "jointdiag/linalg/view.hpp"
#include "jointdiag/tensor/slice_set.hpp"
#include "jointdiag/tensor/structure.hpp"

namespace jointdiag::sets {

/// One sweep of T-ALUJA, Algorithm 5 of the thesis, on a copy of a set of shape (K, N, N, N).
template <class Scalar>
class ClassicSweep {
 public:
  ClassicSweep(const TensorView<Scalar>& set, TensorStructure structure)
      : slices_(set),
        structure_(structure),
        n_(set.shape[1]),
        shears_(3, Matrix<Scalar>::Identity(n_, n_)) {}

  /// All targets above their pivot, then all targets below it.
  void in_thesis_order() {
    for (const bool above : {true, false}) {
      for (Index i = 0; i < n_; ++i) {
        for (Index j = i + 1; j < n_; ++j) shear(above ? i : j, above ? j : i);
      }
    }
  }

  /// The product of the shears of a mode.
  View<const Scalar> shears(int mode) const { return view(shears_[mode]); }
  double largest_step() const { return std::sqrt(largest_); }

 private:
  /// Thesis (4.27). Tied modes all take the step that is best for their leader.
  void shear(Index target, Index pivot) {
    check_interrupt();
    Scalar step = 0;
    for (int mode = 0; mode < 3; ++mode) {
      if (leader_of(structure_, mode) == mode) {
        const auto overlap = slices_.off_diagonal_overlap(mode, target, pivot);
        step = overlap.energy > 0 ? -overlap.product / overlap.energy : Scalar(0);
        largest_ = std::max(largest_, abs2(step));
      }
      const Scalar factor = is_conjugated(structure_, mode) ? conjugate(step) : step;
      slices_.shear(mode, target, pivot, factor);
      for (Index i = 0; i < n_; ++i) shears_[mode](target, i) += factor * shears_[mode](pivot, i);
    }
  }

  SliceSet<Scalar> slices_;
  TensorStructure structure_;
  Index n_;
  ModeMatrices<Scalar> shears_;
  Real<Scalar> largest_ = 0;  ///< Squared.
};

}  // namespace jointdiag::sets
