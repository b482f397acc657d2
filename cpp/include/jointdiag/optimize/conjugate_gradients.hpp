#pragma once

#include "jointdiag/linalg/dot.hpp"

namespace jointdiag {

/// Preconditioned conjugate gradients in the inner product Re <., .>; keeps its work arrays.
template <class Dense>
struct ConjugateGradients {
  Dense solution;
  Dense remainder;  ///< The right side less the operator times the solution.
  int n_steps = 0;

  /// `apply(x, y)` and `precondition(x, y)` write into y, which has the shape of x. Ends when the
  /// preconditioned energy of the remainder has shrunk by `reduction`; says whether it did.
  template <class Apply, class Precondition>
  bool solve(const Dense& right_side, const Apply& apply, const Precondition& precondition,
             double reduction, int max_steps) {
    using T = Real<typename Dense::Scalar>;
    remainder = right_side;
    solution.setZero(right_side.rows(), right_side.cols());
    direction_.resizeLike(right_side);
    image_.resizeLike(right_side);
    precondition(remainder, direction_);
    double energy = real_dot(remainder, direction_);
    const double goal = reduction * energy;
    for (n_steps = 0; n_steps < max_steps && energy > goal; ++n_steps) {
      apply(direction_, image_);
      const double curvature = real_dot(direction_, image_);
      if (!(curvature > 0)) break;
      solution += static_cast<T>(energy / curvature) * direction_;
      remainder -= static_cast<T>(energy / curvature) * image_;
      precondition(remainder, image_);
      const double previous = energy;
      energy = real_dot(remainder, image_);
      direction_ = image_ + static_cast<T>(energy / previous) * direction_;
    }
    return energy <= goal;
  }

 private:
  Dense direction_;
  Dense image_;
};

}  // namespace jointdiag
