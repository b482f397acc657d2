#pragma once

#include "jointdiag/matrix/jacobi_methods.hpp"

// ALUJA's step for all pairs at once, which is also U-WEDGE's. It is built on matrix products.
namespace jointdiag::matrix {

/// Shrinks each pair of entries together until neither exceeds `cap` in units of `factors`.
/// Returns the largest modulus found.
template <class Scalar>
double cap_pairs(Matrix<Scalar>& step, const Vector<Real<Scalar>>& factors, Real<Scalar> cap) {
  const Vector<Real<Scalar>> squares = factors.cwiseAbs2();
  Real<Scalar> largest = 0;
  for (Index j = 0; j < step.cols(); ++j) {
    largest =
        std::max(largest, step.col(j).cwiseAbs2().cwiseProduct(squares).maxCoeff() / squares[j]);
  }
  for (Index j = 0; largest > cap * cap && j < step.cols(); ++j) {
    for (Index i = 0; i < j; ++i) {
      const auto ratio = squares[i] / squares[j];
      const auto size = std::max(abs2(step(i, j)) * ratio, abs2(step(j, i)) / ratio);

      if (size <= cap * cap) continue;
      step(i, j) *= cap / std::sqrt(size);
      step(j, i) *= cap / std::sqrt(size);
    }
  }
  return std::sqrt(largest);
}

/// An estimate, its quality, and the step E that minimizes |R_ij + E_ij d_j + c(E_ji) d_i|^2 for
/// every pair of the balanced set.
template <class Scalar>
struct SimultaneousPoint {
  using T = Real<Scalar>;
  Fit<Scalar> fit;
  Quality quality;
  Vector<T> factors;
  Matrix<Scalar> step;
  double rms = 0;
  double largest = 0;
  double gain = 0;  ///< The size of the step in units that compare with the residual level.
  double rounding = 0;

  SimultaneousPoint(const MatrixSet<Scalar>& set, Estimate<Scalar> estimate) {
    const CoefficientRule<Scalar> conjugates = [](Moments<Scalar>& moments, Index first,
                                                  Index number) {
      moments.coefficients.middleCols(first, number) =
          moments.diagonals.middleCols(first, number).conjugate();
    };
    fit.moments = run_pass(set, estimate.rows, set.count, conjugates);
    fit.estimate = std::move(estimate);
    quality = Quality(fit);
    factors = balancing_factors(fit.moments.energy);
    rounding = epsilon<T> * rounding_gain(set, fit.estimate.rows, factors);
    step = product(fit.estimate.rows, set.dagger(fit.moments.weighted));
    const Matrix<Scalar> overlaps = gram(fit.moments.diagonals);
    constexpr T ridge = 1 + std::max<T>(T(1e-10), 16 * epsilon<T>);  // For proportional profiles.
    for (Index j = 0; j < set.n; ++j) {
      step(j, j) = 0;
      for (Index i = 0; i < j; ++i) {
        const T both = factors[i] * factors[j];
        const Scalar upper = step(i, j) * (both * abs2(factors[j]));
        const Scalar lower = set.mirror(step(j, i)) * (both * abs2(factors[i]));
        const Scalar overlap = overlaps(i, j) * abs2(both);
        const T scale = -1 / (ridge * ridge - abs2(overlap));
        const Scalar first = (ridge * upper - overlap * lower) * scale;
        const Scalar second = (ridge * lower - conjugate(overlap) * upper) * scale;
        gain -= std::real(conjugate(upper) * first + conjugate(lower) * second);
        step(i, j) = first;
        step(j, i) = set.mirror(second);
      }
    }
    gain = std::sqrt(std::abs(gain) / set.n_pairs());
    rms = off_diagonal_rms(step);
    largest = cap_pairs<Scalar>(step, Vector<T>::Ones(set.n), T(0.5));
  }

  bool has_settled(double tolerance, double negligible) const {
    const double limit = std::max(negligible * quality.level, rounding);
    return std::isfinite(quality.merit) && (rms <= tolerance || gain <= limit);
  }

  /// B <- (I - share E)^-1 B.
  Estimate<Scalar> moved(T share = 1) const {
    Matrix<Scalar> balanced = fit.estimate.mixing;
    for (Index j = 0; j < balanced.cols(); ++j) balanced.col(j) *= 1 / factors[j];
    Matrix<Scalar> mixing = balanced;
    balanced *= share;
    multiply(balanced, step, mixing, Update::subtract);
    return Estimate<Scalar>::from_mixing(std::move(mixing));
  }
};

template <class Scalar>
void keep_better(SimultaneousPoint<Scalar>& kept, SimultaneousPoint<Scalar>&& other) {
  if (other.quality.merit < kept.quality.merit) kept = std::move(other);
}

/// Lowers the merit until the steps are small. With `sweeps`, C-CLUJA takes over where they stall.
template <class Scalar>
void descend(const MatrixSet<Scalar>& set, SimultaneousPoint<Scalar>& point, bool sweeps,
             Search<Scalar>& search) {
  for (int round = 0; round < 100 && point.largest >= 0.1 && !search.is_over(); ++round) {
    if (point.has_settled(search.tolerance(), 0.1)) return;
    const double before = point.quality.merit;
    SimultaneousPoint<Scalar> next(set, point.moved());
    if (!(next.quality.merit < before)) next = {set, point.moved(Real<Scalar>(0.4))};
    keep_better(point, std::move(next));
    if (sweeps && !(point.quality.merit < before - 0.1)) {
      keep_better(point,
                  {set, Estimate<Scalar>::from_rows(sweep_once(set, point.fit.estimate.rows))});
    }
    search.record(point.fit.estimate, point.fit.moments.energy);
    if (!(point.quality.merit < before - 0.01)) return;
  }
}

/// Repeats the step without a test of descent, until it is below `negligible` times the residual
/// level. Gives up, at the lowest merit seen, after `patience` steps that are not the smallest yet.
template <class Scalar>
void polish(const MatrixSet<Scalar>& set, SimultaneousPoint<Scalar>& point, double negligible,
            int patience, Search<Scalar>& search) {
  std::optional<SimultaneousPoint<Scalar>> best;
  double smallest = infinity;
  for (int idle = 0; !point.has_settled(search.tolerance(), negligible);) {
    idle = point.gain < 0.98 * smallest ? 0 : idle + 1;
    smallest = std::min(smallest, point.gain);
    if (idle >= patience || search.is_over() || !std::isfinite(point.quality.merit)) {
      if (best) keep_better(point, std::move(*best));
      return;
    }
    SimultaneousPoint<Scalar> next(set, point.moved());
    std::swap(point, next);
    if (!best || next.quality.merit < best->quality.merit) best = std::move(next);
    if (point.fit.estimate.is_finite()) search.record(point.fit.estimate, point.fit.moments.energy);
  }
  point.fit.converged = true;
}

}  // namespace jointdiag::matrix
