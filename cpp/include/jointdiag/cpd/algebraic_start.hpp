#pragma once

#include <tuple>

#include "jointdiag/cpd/compression.hpp"
#include "jointdiag/cpd/rank_one.hpp"
#include "jointdiag/two_sided/solve.hpp"

namespace jointdiag::cp {

template <class Scalar>
using Spectra = std::vector<HermitianEigen<Scalar>>;

/// The eigendecomposition of each mode's Gram matrix.
template <class Scalar>
Spectra<Scalar> mode_spectra(const TensorView<Scalar>& core, int n_threads) {
  Spectra<Scalar> spectra;
  for (Index mode = 0; mode < core.order(); ++mode) {
    spectra.push_back(hermitian_eigen(mode_gram(core, mode, n_threads)));
  }
  return spectra;
}

/// The modes that index the slices, their columns and their rows.
using Grouping = std::array<std::vector<Index>, 3>;

/// Makes two groups of at least `rank` indices out of `modes`, which come best first, and leaves at
/// least two slices.
inline std::optional<Grouping> group_modes(const Shape& shape, std::vector<Index> modes,
                                           Index rank) {
  Grouping groups;
  for (const int side : {1, 2}) {
    for (Index size = 1; size < rank || groups[side].empty();) {
      if (modes.empty()) return std::nullopt;
      // A group starts with the best mode and ends with the worst that completes it.
      auto chosen = modes.begin();
      for (auto mode = modes.begin(); size > 1 && mode != modes.end(); ++mode) {
        if (size * shape[*mode] >= rank) chosen = mode;
      }
      size *= shape[*chosen];
      groups[side].push_back(*chosen);
      modes.erase(chosen);
    }
  }
  if (std::none_of(modes.begin(), modes.end(), [&](Index mode) { return shape[mode] > 1; })) {
    return std::nullopt;
  }
  groups[0] = std::move(modes);
  return groups;
}

/// Reads a tensor as square slices A1 diag(d_k) A2^T, and finds the factors by diagonalizing them.
template <class Scalar>
class AlgebraicStart {
 public:
  AlgebraicStart(const TensorView<Scalar>& core, const Spectra<Scalar>& spectra, Index rank)
      : shape_(core.shape), rank_(rank) {
    std::vector<Index> modes(core.order());
    std::iota(modes.begin(), modes.end(), 0);
    const auto merit = [&](Index mode) {
      const Index usable = std::min(rank, shape_[mode]);
      return std::tuple(usable, spectra[mode].values(usable - 1), -mode);
    };
    std::sort(modes.begin(), modes.end(), [&](Index a, Index b) { return merit(a) > merit(b); });
    groups_ = group_modes(shape_, std::move(modes), rank);
    if (groups_) make_slices(core, spectra, *groups_);
  }

  /// Seed zero uses the two leading slices for its pencil, and any other a random pair. Empty if
  /// the rank is too high for the lengths of the modes.
  std::optional<FactorList<Scalar>> find(std::uint64_t seed) const {
    if (!groups_) return std::nullopt;
    TwoSidedOptions options;
    options.tolerance = 1e-2;
    options.max_iterations = 4;
    options.max_starts = 1;
    options.seed = seed;
    const auto fit = solve_two_sided(slices_, options);
    if (!is_tame(fit)) return std::nullopt;
    const std::array merged{&fit.diagonals, &fit.factors[1], &fit.factors[0]};
    FactorList<Scalar> factors(shape_.size());
    for (int group = 0; group < 3; ++group) {
      split(product(bases_[group], *merged[group]), (*groups_)[group], factors);
    }
    return factors;
  }

 private:
  /// A defective pencil gives components so large that their sum has no digits left.
  bool is_tame(const TwoSidedResult<Scalar>& fit) const {
    const auto energy = [](const Matrix<Scalar>& matrix, Index r) {
      return real_dot(&matrix(0, r), &matrix(0, r), matrix.rows());
    };
    double components = 0;
    for (Index r = 0; r < rank_; ++r) {
      components +=
          energy(fit.factors[0], r) * energy(fit.factors[1], r) * energy(fit.diagonals, r);
    }
    return components < 1e6 * real_dot(slices_.data(), slices_.data(), slices_.size());
  }

  void make_slices(const TensorView<Scalar>& core, const Spectra<Scalar>& spectra,
                   const Grouping& groups) {
    std::vector<Index> modes;
    Shape merged;
    for (const auto& group : groups) {
      modes.insert(modes.end(), group.begin(), group.end());
      merged.push_back(count_entries(lengths(group)));
    }
    Tensor<Scalar> stack = permute_modes(core, modes);
    stack.shape = merged;
    for (const int group : {1, 2, 0}) {
      const Index size = std::min(rank_, merged[group]);
      if (groups[group].size() == 1) {
        bases_[group] = spectra[groups[group][0]].vectors.leftCols(size);
      } else {
        Random random;
        bases_[group] = iterate_basis(stack.view(), group, size, 3, random, 1);
      }
      stack = mode_product(stack.view(), group, adjoint(bases_[group]));
    }
    slices_ = Eigen::Map<const Matrix<Scalar>>(stack.entries.data(), rank_, rank_ * stack.shape[0]);
  }

  Shape lengths(const std::vector<Index>& group) const {
    Shape shape;
    for (const Index mode : group) shape.push_back(shape_[mode]);
    return shape;
  }

  /// Each column of a merged factor is an outer product of the columns of its modes.
  void split(const Matrix<Scalar>& columns, const std::vector<Index>& group,
             FactorList<Scalar>& factors) const {
    if (group.size() == 1) {
      factors[group[0]] = columns;
      return;
    }
    for (const Index mode : group) factors[mode].resize(shape_[mode], rank_);
    for (Index r = 0; r < rank_; ++r) {
      const auto vectors = split_rank_one<Scalar>({&columns(0, r), lengths(group)});
      for (std::size_t k = 0; k < group.size(); ++k) factors[group[k]].col(r) = vectors[k];
    }
  }

  Shape shape_;
  Index rank_;
  std::optional<Grouping> groups_;
  std::array<Matrix<Scalar>, 3> bases_;
  Matrix<Scalar> slices_;
};

}  // namespace jointdiag::cp
