#pragma once

#include "jointdiag/matrix/packed_set.hpp"
#include "jointdiag/matrix/search.hpp"

namespace jointdiag::matrix {

/// A pair rule has `step(set, i, j)`, which returns either the u of "row i += u row j" or a 2 x 2
/// transform of both rows. It derives from this and overrides what differs.
struct PairRule {
  static constexpr bool balances = true;
  /// Whether the identity stands for a pair that the rule cannot solve.
  static constexpr bool may_refuse = false;
  /// Steps below this share of the residual level no longer improve the estimate.
  static constexpr double negligible = 0.01;
};

template <class Scalar>
void apply_to_rows(Scalar u, Index i, Index j, RowMatrix<Scalar>& rows) {
  rows.row(i) += u * rows.row(j);
}

template <class Scalar>
void apply_to_rows(const SmallMatrix<Scalar, 2>& transform, Index i, Index j,
                   RowMatrix<Scalar>& rows) {
  Scalar* EIGEN_RESTRICT first = &rows(i, 0);
  Scalar* EIGEN_RESTRICT second = &rows(j, 0);
  for (Index q = 0; q < rows.cols(); ++q) {
    const Scalar x = first[q];
    first[q] = transform[0][0] * x + transform[0][1] * second[q];
    second[q] = transform[1][0] * x + transform[1][1] * second[q];
  }
}

/// One sweep in the thesis's order: all i < j, then for shears the same pairs swapped.
/// Returns the product of its steps.
template <class Rule, class Scalar, class Symmetry>
RowMatrix<Scalar> sweep(const Rule& rule, PackedSet<Scalar, Symmetry>& set, bool& blocked) {
  blocked = false;
  constexpr bool shears = std::is_same_v<decltype(rule.step(set, 0, 0)), Scalar>;
  const Index n = set.size();
  RowMatrix<Scalar> total = RowMatrix<Scalar>::Identity(n, n);
  for (int half = 0; half < (shears ? 2 : 1); ++half) {
    for (Index low = 0; low < n; ++low) {
      if (n > 16) check_interrupt();
      for (Index high = low + 1; high < n; ++high) {
        const Index i = half == 0 ? low : high;
        const Index j = half == 0 ? high : low;
        const auto step = rule.step(set, i, j);
        if constexpr (Rule::may_refuse) {
          if (step[0][1] == Scalar(0) && step[1][0] == Scalar(0)) {
            blocked = blocked || std::real(set.corner_gram(i, j)[1][1]) > 1e-4;
          }
        }
        set.apply(step, i, j);
        apply_to_rows(step, i, j, total);
      }
    }
  }
  return total;
}

/// A set under sweeps, with the rows that led to it.
template <class Scalar, class Symmetry>
class SweepState {
 public:
  SweepState(const MatrixSet<Scalar>& set, const Matrix<Scalar>& start, bool balances)
      : packed_(set, start), rows_(start), balances_(balances) {
    RowMatrix<Scalar> identity = RowMatrix<Scalar>::Identity(set.n, set.n);
    absorb(identity);
  }

  /// Sweeps once and returns the size of the step.
  template <class Rule>
  double advance(const Rule& rule) {
    RowMatrix<Scalar> step = sweep(rule, packed_, blocked_);
    absorb(step);
    return off_diagonal_rms<Scalar>(step);
  }

  /// Whether the last sweep left out a pair that is far from diagonal: its rule had no answer.
  bool is_blocked() const { return blocked_; }
  const Matrix<Scalar>& rows() const { return rows_; }
  const Matrix<Real<Scalar>>& energy() const { return energy_; }

 private:
  void absorb(RowMatrix<Scalar>& step) {
    energy_ = packed_.energy();
    if (balances_) {  // Row norms drift apart under coupled rules.
      const auto factors = balancing_factors(energy_);
      packed_.scale_rows(factors);
      for (Index i = 0; i < step.rows(); ++i) {
        step.row(i) *= factors[i];
        for (Index j = 0; j < step.rows(); ++j) energy_(j, i) *= abs2(factors[i] * factors[j]);
      }
    }
    rows_ = product(step, rows_);
  }

  PackedSet<Scalar, Symmetry> packed_;
  Matrix<Scalar> rows_;
  Matrix<Real<Scalar>> energy_;
  bool balances_;
  bool blocked_ = false;
};

/// Calls `body` with the policy for the symmetry of a set.
template <class Scalar, class Body>
auto with_symmetry(const MatrixSet<Scalar>& set, const Body& body) {
  if constexpr (is_complex<Scalar>) {
    if (set.hermitian) return body(Hermitian());
  }
  return body(Symmetric());
}

/// Repeats `advance` until its steps are negligible. Not every rule descends, so a search that
/// does not settle returns the sweep of the lowest merit.
template <class Scalar, class Symmetry>
Fit<Scalar> repeat_sweeps(SweepState<Scalar, Symmetry>& state,
                          const std::function<double()>& advance, Index count, double negligible,
                          Search<Scalar>& search) {
  Fit<Scalar> best{Estimate<Scalar>::from_rows(state.rows()), {}, false};
  double best_merit = Quality(state.energy(), count, best.estimate.log_determinant).merit;
  while (!search.is_over()) {
    const double size = advance();
    auto estimate = Estimate<Scalar>::from_rows(state.rows());
    const Quality quality(state.energy(), count, estimate.log_determinant);
    // Rows that have collapsed this far do not come back.
    if (!estimate.is_finite() || quality.merit > std::max(best_merit, -10.0) + 40) break;
    search.record(estimate, state.energy());
    const double limit =
        std::max(search.tolerance(), search.negligible(negligible) * quality.level);
    if (size <= limit && !state.is_blocked()) return {std::move(estimate), {}, true};
    if (quality.merit < best_merit) {
      best_merit = quality.merit;
      best.estimate = std::move(estimate);
    }
    if (size <= limit) break;
  }
  return best;
}

/// The sweep driver. `Rule` picks each step; the symmetry says whether columns take its conjugate.
template <class Rule, class Scalar>
Fit<Scalar> run_sweeps(const Rule& rule, const MatrixSet<Scalar>& set, const Matrix<Scalar>& start,
                       Search<Scalar>& search) {
  return with_symmetry(set, [&](auto symmetry) {
    SweepState<Scalar, decltype(symmetry)> state(set, start, Rule::balances);
    const auto advance = [&] { return state.advance(rule); };
    return repeat_sweeps(state, advance, set.count, Rule::negligible, search);
  });
}

}  // namespace jointdiag::matrix
