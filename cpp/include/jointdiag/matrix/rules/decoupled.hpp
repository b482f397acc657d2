#pragma once

#include "jointdiag/matrix/sweep.hpp"

namespace jointdiag::matrix {

/// Thesis (3.38), (3.47): cancels R_ij against the pivot R_jj.
struct AlujaRule : PairRule {
  template <class Scalar, class Symmetry>
  Scalar step(const PackedSet<Scalar, Symmetry>& set, Index i, Index j) const {
    const auto [cross, energy] = set.pivot_products(i, j);
    return energy > 0 ? -cross / energy : 0;  // A zero pivot can cancel nothing.
  }
};

/// Thesis (3.24): minimizes all of row i but its diagonal.
struct Luj1dRule : PairRule {
  template <class Scalar, class Symmetry>
  Scalar step(const PackedSet<Scalar, Symmetry>& set, Index i, Index j) const {
    const auto [cross, pivot_energy] = set.pivot_products(i, j);
    const auto border = set.border_gram(i, j);
    const auto energy = pivot_energy + std::real(border[1][1]);
    return energy > 0 ? -(cross + border[1][0]) / energy : 0;
  }
};

}  // namespace jointdiag::matrix
