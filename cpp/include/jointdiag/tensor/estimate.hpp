#pragma once

#include "jointdiag/core/control.hpp"
#include "jointdiag/tensor/reduction.hpp"

namespace jointdiag::sets {

template <class Scalar>
Real<Scalar> column_norm(const Matrix<Scalar>& matrix, Index j) {
  return static_cast<Real<Scalar>>(
      std::sqrt(real_dot(&matrix(0, j), &matrix(0, j), matrix.rows())));
}

/// Calls `visit(k, j, entry)` for each diagonal entry of a set of shape (K, N, ..., N).
template <class Scalar, class Visit>
void for_diagonals(Tensor<Scalar>& set, const Visit& visit) {
  const Index n = set.shape[1];
  const Index size = set.entries.size() / set.shape[0];
  const Index step = n > 1 ? (size - 1) / (n - 1) : 0;
  for (Index k = 0; k < set.shape[0]; ++k) {
    for (Index j = 0; j < n; ++j) visit(k, j, set.entries(k * size + j * step));
  }
}

/// Diagonalizers and what they make of a set.
template <class Scalar>
struct Estimate {
  ModeMatrices<Scalar> diagonalizers;
  ModeMatrices<Scalar> factors;  ///< With unit columns; each diagonalizer is a left inverse.
  Tensor<Scalar> transformed;
  Matrix<Scalar> diagonals;  ///< K x N.
  double residual = 0;  ///< The relative off-diagonal norm; not finite if a factor is singular.

  /// Moves the norms of the factors' columns into the rows of the diagonalizers.
  Estimate(const TensorView<Scalar>& set, ModeMatrices<Scalar> rows, ModeMatrices<Scalar> columns,
           int n_threads)
      : diagonalizers(std::move(rows)), factors(std::move(columns)) {
    const Index n = factors[0].cols();
    for (std::size_t mode = 0; mode < factors.size(); ++mode) {
      for (Index j = 0; j < n; ++j) {
        const Real<Scalar> norm = column_norm(factors[mode], j);
        for (Index i = 0; i < factors[mode].rows(); ++i) {
          factors[mode](i, j) /= norm;
          diagonalizers[mode](j, i) *= norm;
        }
      }
    }
    transformed = transform(set, diagonalizers, n_threads);
    diagonals.resize(set.shape[0], n);
    // Subtracting the diagonals' energy from the total would lose half of the digits.
    for_diagonals(transformed, [&](Index k, Index j, Scalar& entry) {
      diagonals(k, j) = std::exchange(entry, Scalar(0));
    });
    const double off_diagonal = energy_of(transformed.view());
    for_diagonals(transformed, [&](Index k, Index j, Scalar& entry) { entry = diagonals(k, j); });
    const double total = off_diagonal + real_dot(diagonals, diagonals);
    residual = total == 0 ? 1 : std::sqrt(off_diagonal / total);
  }

  /// False if a factor is singular to rounding.
  bool is_invertible() const {
    double energy = 0;
    for (const auto& rows : diagonalizers) energy += real_dot(rows, rows);
    return std::isfinite(residual) && std::sqrt(energy) * epsilon<Scalar> < 0.01;
  }
};

/// From square diagonalizers of the core; the factors are those in the dominant bases.
template <class Scalar>
Estimate<Scalar> from_diagonalizers(const Reduced<Scalar>& reduced,
                                    ModeMatrices<Scalar> diagonalizers, int n_threads) {
  ModeMatrices<Scalar> factors = products(diagonalizers, reduced.overlaps);
  for (auto& factor : factors) factor = inverse(factor);
  return {reduced.core.view(), std::move(diagonalizers), std::move(factors), n_threads};
}

/// The diagonalizers are the pseudo-inverses.
template <class Scalar>
Estimate<Scalar> from_factors(const TensorView<Scalar>& set, ModeMatrices<Scalar> factors,
                              int n_threads) {
  ModeMatrices<Scalar> diagonalizers;
  for (const auto& factor : factors) {
    if (factor.rows() == factor.cols()) {
      diagonalizers.push_back(inverse(factor));
    } else {
      const Matrix<Scalar> span = orthonormalize(factor).adjoint();
      diagonalizers.push_back(solve(product(span, factor), span));
    }
  }
  return {set, std::move(diagonalizers), std::move(factors), n_threads};
}

constexpr const char* singular_init_message =
    "init is singular on this data; pass diagonalizers with independent rows";

/// The one report, budget and callback of all the stages of a search.
template <class Scalar>
struct Progress {
  Report& report;
  int max_iterations;
  int n_threads;
  Callback<ModeMatrices<Scalar>> callback;

  /// How many of `wanted` iterations may still run.
  int allowed(int wanted = std::numeric_limits<int>::max()) const {
    if (report.status == Status::stopped) return 0;
    return std::min(wanted, max_iterations - report.n_iterations());
  }

  /// Ends an iteration and says whether to stop. `projections` is null outside a core.
  bool record(const Estimate<Scalar>& estimate, const ModeMatrices<Scalar>* projections) {
    return report.record(estimate.residual, callback, [&] {
      return projections ? products(estimate.diagonalizers, *projections) : estimate.diagonalizers;
    });
  }
};

}  // namespace jointdiag::sets
