#pragma once

#include <algorithm>

#include "jointdiag/linalg/rows.hpp"
#include "jointdiag/two_sided/pencil.hpp"

namespace jointdiag {

/// Simultaneous steps on Y_k = B1 S_k B2^T. Near a solution Y_kij = E1_ij d_kj + E2_ji d_ki,
/// which is one least-squares problem in two unknowns for each entry (i, j).
template <class Scalar>
class TwoSidedSweep {
 public:
  explicit TwoSidedSweep(const Matrix<Scalar>& slices)
      : n_(slices.rows()),
        count_(slices.cols() / n_),
        stack_(n_, slices.cols()),
        half_(n_, slices.cols()),
        transformed_(n_, slices.cols()),
        diagonals_(n_, count_),
        leaks_{Matrix<Scalar>(n_, n_), Matrix<Scalar>(n_, n_)} {
    // With the set's index between row and column, each side is a single product.
    for (Index k = 0; k < count_; ++k) {
      for (Index j = 0; j < n_; ++j) {
        std::copy_n(&slices(0, k * n_ + j), n_, &stack_(0, j * count_ + k));
      }
    }
  }

  /// Gives the diagonalizers unit rows and returns their relative off-diagonal norm.
  double evaluate(SidePair<Scalar>& sides) {
    for (auto& side : sides) normalize_rows(side);
    multiply(sides[0], stack_, half_);
    multiply(column_major(half_.data(), n_ * count_, n_), view(sides[1]).transpose(),
             column_major(transformed_.data(), n_ * count_, n_));
    for (Index j = 0; j < n_; ++j) {
      for (Index k = 0; k < count_; ++k) {
        diagonals_(j, k) = std::exchange(transformed_(j, j * count_ + k), Scalar(0));
      }
    }
    const double off_diagonal = transformed_.squaredNorm();
    const double total = off_diagonal + diagonals_.squaredNorm();
    return total == 0 ? 0 : std::sqrt(off_diagonal / total);
  }

  /// Moves the diagonalizers that were last evaluated, and returns the largest leak.
  double step(SidePair<Scalar>& sides) {
    const Matrix<Scalar> overlaps = gram(diagonals_);
    Real<Scalar> largest = 0;
    for (Index j = 0; j < n_; ++j) {
      for (Index i = 0; i < n_; ++i) {
        const auto [left, right] = i == j ? std::array<Scalar, 2>{1, 1} : leaks(overlaps, i, j);
        leaks_[0](i, j) = left;
        leaks_[1](j, i) = right;
        if (i != j) largest = std::max({largest, abs2(left), abs2(right)});
      }
    }
    for (int side = 0; side < 2; ++side) sides[side] = solve(leaks_[side], sides[side]);
    return std::sqrt(largest);
  }

  /// N x K, as last evaluated.
  const Matrix<Scalar>& diagonals() const { return diagonals_; }

 private:
  std::array<Scalar, 2> leaks(const Matrix<Scalar>& overlaps, Index i, Index j) const {
    Scalar along_j = 0;
    Scalar along_i = 0;
    for (Index k = 0; k < count_; ++k) {
      const Scalar entry = transformed_(i, j * count_ + k);
      along_j += conjugate(diagonals_(j, k)) * entry;
      along_i += conjugate(diagonals_(i, k)) * entry;
    }
    // The ridge picks the smallest step where two diagonals are proportional.
    const Real<Scalar> ridge = 1 + std::sqrt(epsilon<Scalar>) / 10;
    const Real<Scalar> energy_i = ridge * std::real(overlaps(i, i));
    const Real<Scalar> energy_j = ridge * std::real(overlaps(j, j));
    const Real<Scalar> determinant = energy_i * energy_j - abs2(overlaps(i, j));
    if (!(determinant > 0)) return {};
    return {(energy_i * along_j - overlaps(i, j) * along_i) / determinant,
            (energy_j * along_i - overlaps(j, i) * along_j) / determinant};
  }

  Index n_;
  Index count_;
  Matrix<Scalar> stack_;
  Matrix<Scalar> half_;
  Matrix<Scalar> transformed_;  ///< Without its diagonals.
  Matrix<Scalar> diagonals_;
  SidePair<Scalar> leaks_;  ///< I + E1 and I + E2.
};

}  // namespace jointdiag
