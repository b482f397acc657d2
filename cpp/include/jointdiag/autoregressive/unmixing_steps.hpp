#pragma once

#include <vector>

#include "jointdiag/autoregressive/model.hpp"
#include "jointdiag/linalg/decompositions.hpp"

// Steps on the unmixing matrix at fixed models. They raise |det W| under w_k^H Lambda_k w_k = 1,
// where column k of W, its direction, is the conjugate of row k of the unmixing matrix.
namespace jointdiag::autoregressive {

template <class Scalar>
using Ellipsoids = std::vector<Matrix<Scalar>>;

/// A Hermitian 2 x 2 matrix.
template <class Scalar>
struct PairForm {
  Real<Scalar> first;
  Real<Scalar> second;
  Scalar cross;  ///< Above the diagonal.

  Real<Scalar> at(Scalar x, Scalar y) const {
    return first * abs2(x) + second * abs2(y) + 2 * std::real(conjugate(x) * cross * y);
  }
};

/// The paper's solution for two sources: the generalized eigenvectors of (p, q) as columns, the
/// one of the smaller eigenvalue first, scaled to w^H p w = 1 and w^H q w = 1.
template <class Scalar>
Eigen::Matrix<Scalar, 2, 2> two_sources(PairForm<Scalar> p, PairForm<Scalar> q) {
  using T = Real<Scalar>;
  const bool swap = p.first * q.second > p.second * q.first;
  if (swap) {
    p = {p.second, p.first, conjugate(p.cross)};
    q = {q.second, q.first, conjugate(q.cross)};
  }
  // The vectors (1, x) and (y, 1) solve a quadratic, here in the form that does not cancel.
  const Scalar upper = p.second * q.cross - q.second * p.cross;
  const Scalar lower = conjugate(p.cross * q.first - q.cross * p.first);
  const Scalar middle = make_scalar<Scalar>(p.second * q.first - q.second * p.first,
                                            2 * std::imag(conjugate(p.cross) * q.cross));
  const T discriminant = std::real(middle * middle - T(4) * upper * lower);
  Scalar x = 0;
  Scalar y = 0;
  // Proportional forms have no preferred basis.
  if (discriminant > epsilon<Scalar> * abs2(p.second * q.first)) {
    const Scalar factor = T(-2) / (middle + std::sqrt(discriminant));
    x = factor * lower;
    y = factor * upper;
    if (!(p.at(1, x) > 0 && q.at(y, 1) > 0)) x = y = 0;
  }
  const T first = 1 / std::sqrt(p.at(1, x));
  const T second = 1 / std::sqrt(q.at(y, 1));
  Eigen::Matrix<Scalar, 2, 2> vectors;
  vectors(swap ? 1 : 0, 0) = first;
  vectors(swap ? 0 : 1, 0) = first * x;
  vectors(swap ? 1 : 0, 1) = second * y;
  vectors(swap ? 0 : 1, 1) = second;
  return vectors;
}

/// Solves the two-source problem within every pair of directions. Returns the gain in log |det W|.
template <class Scalar>
double sweep_pairs(Matrix<Scalar>& directions, const Ellipsoids<Scalar>& ellipsoids) {
  const Index n = directions.cols();
  Matrix<Scalar> own(n, n);  // Lambda_k w_k, kept up to date.
  for (Index k = 0; k < n; ++k) own.col(k) = times(ellipsoids[k], directions.col(k));
  Matrix<Scalar> images(n, n);
  double gain = 0;
  for (Index k = 0; k < n; ++k) {
    check_interrupt();
    // No later direction moves before its turn with this one.
    multiply(ellipsoids[k], directions.rightCols(n - 1 - k), images.rightCols(n - 1 - k));
    for (Index j = k + 1; j < n; ++j) {
      auto first = directions.col(k);
      auto second = directions.col(j);
      const auto first_on_second = images.col(j);
      const Vector<Scalar> second_on_first = times(ellipsoids[j], first);
      const PairForm<Scalar> p{std::real(first.dot(own.col(k))),
                               std::real(second.dot(first_on_second)), own.col(k).dot(second)};
      const PairForm<Scalar> q{std::real(first.dot(second_on_first)),
                               std::real(second.dot(own.col(j))), first.dot(own.col(j))};
      const auto step = two_sources(p, q);
      const double growth = abs2(step(0, 0) * step(1, 1) - step(0, 1) * step(1, 0));
      if (!(growth > 0 && std::isfinite(growth))) continue;
      gain += std::log(growth * p.first * q.second) / 2;
      for (Index i = 0; i < n; ++i) {
        const Scalar old_first = first(i);
        first(i) = step(0, 0) * old_first + step(1, 0) * second(i);
        second(i) = step(0, 1) * old_first + step(1, 1) * second(i);
        own(i, k) = step(0, 0) * own(i, k) + step(1, 0) * first_on_second(i);
        own(i, j) = step(0, 1) * second_on_first(i) + step(1, 1) * own(i, j);
      }
    }
  }
  return gain;
}

/// The paper's step: the exact maximum over each direction in turn.
template <class Scalar>
void sweep_rows(Matrix<Scalar>& directions, const Ellipsoids<Scalar>& ellipsoids) {
  Matrix<Scalar> mixing = inverse(directions).adjoint();
  for (Index k = 0; k < directions.cols(); ++k) {
    check_interrupt();
    const Matrix<Scalar> column = mixing.col(k);
    Matrix<Scalar> best = solve(ellipsoids[k], column);
    const Real<Scalar> norm = std::sqrt(std::real(best.col(0).dot(column.col(0))));
    if (!(norm > 0 && std::isfinite(norm))) continue;
    best /= norm;
    const Matrix<Scalar> change = (best - directions.col(k)) / norm;
    multiply(column, product(adjoint(change), mixing), mixing, Update::subtract);
    directions.col(k) = best;
  }
}

/// Newton's method forms a dense system with a row per pair of sources.
constexpr Index max_newton_sources = 32;

/// Pham and Garat's step: Newton on w_k^H Lambda_k w_j = 0 for j != k, which heads for any root.
/// Returns the mean squared correlation that these equations had left, times their number.
template <class Scalar>
double newton_step(Matrix<Scalar>& directions, const Ellipsoids<Scalar>& ellipsoids) {
  using T = Real<Scalar>;
  constexpr Index parts = n_parts<Scalar>;
  const Index n = directions.cols();
  if (n == 1) return 0;
  const auto slot = [n](Index k, Index j) { return parts * (k * (n - 1) + (j > k ? j - 1 : j)); };
  Matrix<T> system = Matrix<T>::Zero(parts * n * (n - 1), parts * n * (n - 1));
  Matrix<T> target(system.rows(), 1);
  const auto add = [](Matrix<T>& matrix, Index row, Index col, Scalar value) {
    matrix(row, col) += std::real(value);
    if constexpr (is_complex<Scalar>) matrix(row + 1, col) += std::imag(value);
  };
  target.setZero();
  double misfit = 0;
  for (Index k = 0; k < n; ++k) {
    const Matrix<Scalar> form = product(adjoint(directions), product(ellipsoids[k], directions));
    for (Index j = 0; j < n; ++j) {
      if (j == k) continue;
      misfit += abs2(form(k, j)) / std::abs(form(k, k) * form(j, j));
      add(target, slot(k, j), 0, -form(k, j));
      for (Index m = 0; m < n; ++m) {
        for (Index part = 0; part < parts; ++part) {
          const Scalar unit = part == 0 ? Scalar(1) : make_scalar<Scalar>(0, 1);
          if (m != k) add(system, slot(k, j), slot(k, m) + part, conjugate(unit) * form(m, j));
          if (m != j) add(system, slot(k, j), slot(j, m) + part, unit * form(k, m));
        }
      }
    }
  }
  const Matrix<T> solution = solve(system, target);
  Matrix<Scalar> step = Matrix<Scalar>::Identity(n, n);
  for (Index k = 0; k < n; ++k) {
    for (Index m = 0; m < n; ++m) {
      if (m == k) continue;
      step(m, k) = make_scalar<Scalar>(solution(slot(k, m)), solution(slot(k, m) + parts - 1));
    }
  }
  Matrix<Scalar> moved = product(directions, step);
  for (Index k = 0; k < n; ++k) moved.col(k) /= moved.col(k).norm();
  // A singular system, or a step that merges two directions, leaves them where they are.
  if (log_abs_determinant(moved) > std::log(epsilon<Scalar>)) directions = moved;
  return misfit;
}

}  // namespace jointdiag::autoregressive
