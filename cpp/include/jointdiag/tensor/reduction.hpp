#pragma once

#include "jointdiag/cpd/algebraic_start.hpp"
#include "jointdiag/tensor/transform.hpp"

namespace jointdiag::sets {

template <class Scalar>
ModeMatrices<Scalar> adjoints(const ModeMatrices<Scalar>& matrices) {
  ModeMatrices<Scalar> result;
  for (const auto& matrix : matrices) result.emplace_back(matrix.adjoint());
  return result;
}

template <class Scalar>
ModeMatrices<Scalar> products(const ModeMatrices<Scalar>& left, const ModeMatrices<Scalar>& right) {
  ModeMatrices<Scalar> result;
  for (std::size_t mode = 0; mode < left.size(); ++mode) {
    result.push_back(product(left[mode], right[mode]));
  }
  return result;
}

/// An orthonormal basis of the `size` dominant directions of a long mode.
template <class Scalar>
Matrix<Scalar> sketch_basis(const TensorView<Scalar>& set, Index mode, Index size, int n_threads) {
  Random random;
  return cp::iterate_basis(set, mode, size, 4, random, n_threads);
}

/// The dominant subspace of each mode; tied modes share one.
template <class Scalar>
struct Subspaces {
  ModeMatrices<Scalar> bases;  ///< n x rank, orthonormal.
  Index rank;                  ///< The least numerical rank of a mode, up to the size asked for.

  Subspaces(const TensorView<Scalar>& set, TensorStructure structure, Index size, int n_threads)
      : bases(set.order() - 1), rank(size) {
    const int n_modes = static_cast<int>(bases.size());
    const Index sketch_size = size + 4;
    ModeMatrices<Scalar> grams;
    for (int mode = 0; mode < n_modes; ++mode) {
      if (is_tied(structure, mode) || set.shape[mode + 1] <= 6 * sketch_size) {
        grams.push_back(mode_gram(set, mode + 1, n_threads));
        continue;
      }
      bases[mode] = sketch_basis(set, mode + 1, sketch_size, n_threads);
      const auto sketch = mode_product(set, mode + 1, adjoint(bases[mode]), n_threads);
      grams.push_back(mode_gram(sketch.view(), mode + 1, n_threads));
    }
    average_ties(structure, grams);
    for (int mode = 0; mode < n_modes; ++mode) {
      if (leader_of(structure, mode) != mode) continue;
      const auto [powers, vectors] = hermitian_eigen(grams[mode]);
      // In double precision this level also covers input that was rounded to single.
      while (rank > 0 && !(powers(rank - 1) > 200 * epsilon<Scalar> * powers(0))) --rank;
      bases[mode] = bases[mode].size() > 0 ? product(bases[mode], vectors) : vectors;
    }
    copy_leaders(structure, bases);
    for (auto& basis : bases) basis = basis.leftCols(rank).eval();
  }
};

/// A set with N indices in each mode, and the way back to the original.
template <class Scalar>
struct Reduced {
  ModeMatrices<Scalar> projections;  ///< P, N x n.
  ModeMatrices<Scalar> overlaps;     ///< P times the dominant basis.
  Tensor<Scalar> core;               ///< The set times P.

  Reduced(const TensorView<Scalar>& set, const ModeMatrices<Scalar>& bases,
          ModeMatrices<Scalar> rows, int n_threads)
      : projections(std::move(rows)),
        overlaps(products(projections, bases)),
        core(transform(set, projections, n_threads)) {}
};

}  // namespace jointdiag::sets
