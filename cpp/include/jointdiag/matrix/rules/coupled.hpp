#pragma once

#include "jointdiag/matrix/rules/pair_criterion.hpp"
#include "jointdiag/matrix/sweep.hpp"

namespace jointdiag::matrix {

/// (u, l) from the minor eigenvector of the Gram matrix of (R_ii, R_ij, R_jj): (3.100), or
/// (3.112) with its sign corrected.
template <class Symmetry, class Scalar>
LuPair<Scalar> algebraic_pair(const SmallMatrix<Scalar, 4>& corner) {
  if (!(std::real(corner[1][1]) > 0)) return {};
  const auto kept = [&](int a) {
    return SmallVector<Scalar, 3>{corner[a][0], corner[a][1], corner[a][3]};
  };
  const auto minor = eigenvector<Scalar>({kept(0), kept(1), kept(3)}, 0);
  if (!minor) return {};
  const auto& e = *minor;
  if (!Symmetry::conjugates) return LuPair<Scalar>::from_symmetric_weights(e);
  if (abs2(e[1]) < 1e-16) return {};
  const Scalar u = e[2] / e[1];
  const Scalar divisor = e[1] - e[0] * conjugate(u);
  if (abs2(divisor) < 1e-16) return {};
  return {u, conjugate(e[0] / divisor)};
}

struct AClujaRule : PairRule {
  static constexpr bool may_refuse = true;

  template <class Scalar, class Symmetry>
  SmallMatrix<Scalar, 2> step(const PackedSet<Scalar, Symmetry>& set, Index i, Index j) const {
    return algebraic_pair<Symmetry>(set.corner_gram(i, j)).balanced_transform();
  }
};

struct GClujaRule : PairRule {
  StepRule line_search = StepRule::quintic;

  template <class Scalar, class Symmetry>
  SmallMatrix<Scalar, 2> step(const PackedSet<Scalar, Symmetry>& set, Index i, Index j) const {
    const PairCriterion<Scalar, Symmetry> criterion{set.corner_gram(i, j), set.border_gram(i, j)};
    return criterion.descend({}, 10, line_search).transform();
  }
};

struct CClujaRule : PairRule {
  StepRule line_search = StepRule::quintic;

  template <class Scalar, class Symmetry>
  SmallMatrix<Scalar, 2> step(const PackedSet<Scalar, Symmetry>& set, Index i, Index j) const {
    const PairCriterion<Scalar, Symmetry> criterion{set.corner_gram(i, j), set.border_gram(i, j)};
    const auto pair = criterion.descend(algebraic_pair<Symmetry>(criterion.corner), 2, line_search);
    // The algebraic guess ignores the rest of the rows, and can land uphill.
    if (criterion.cost(pair) <= criterion.cost({})) return pair.transform();
    return criterion.descend({}, 2, line_search).transform();
  }
};

}  // namespace jointdiag::matrix
