#pragma once

#include <cmath>
#include <limits>
#include <utility>

#include "jointdiag/linalg/inverse.hpp"
#include "jointdiag/matrix/pass.hpp"

namespace jointdiag::matrix {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// A diagonalizer B with its inverse A.
template <class Scalar>
struct Estimate {
  Matrix<Scalar> rows;
  Matrix<Scalar> mixing;
  double log_determinant = 0;  ///< log |det B|.

  static Estimate from_rows(Matrix<Scalar> rows) {
    Estimate estimate{rows, std::move(rows), 0};
    estimate.log_determinant = invert_in_place(estimate.mixing);
    return estimate;
  }

  static Estimate from_mixing(Matrix<Scalar> mixing) {
    Estimate estimate{mixing, std::move(mixing), 0};
    estimate.log_determinant = -invert_in_place(estimate.rows);
    return estimate;
  }

  bool is_finite() const {
    return std::isfinite(log_determinant + rows.squaredNorm() + mixing.squaredNorm());
  }
};

/// Where a stage ended.
template <class Scalar>
struct Fit {
  Estimate<Scalar> estimate;
  Moments<Scalar> moments;  ///< At the estimate, if the stage has them.
  bool converged = false;
};

/// Gives a fit the moments of the whole set, unless it has them.
template <class Scalar>
void measure_all(const MatrixSet<Scalar>& set, Fit<Scalar>& fit) {
  if (fit.moments.n_measured != set.count)
    fit.moments = run_pass(set, fit.estimate.rows, set.count);
}

/// Row factors that give each diagonal, as a vector over k, unit norm.
template <class T>
Vector<T> balancing_factors(const Matrix<T>& energy) {
  T largest = 0;
  for (Index i = 0; i < energy.rows(); ++i) largest = std::max(largest, energy(i, i));
  Vector<T> factors(energy.rows());
  for (Index i = 0; i < energy.rows(); ++i) {
    const bool vanishes = !(energy(i, i) > abs2(epsilon<T>) * largest);
    const T power = vanishes ? (largest > 0 ? largest : 1) : energy(i, i);
    factors[i] = 1 / std::sqrt(std::sqrt(power));
  }
  return factors;
}

/// The off-diagonal and the diagonal energy once row i of B is multiplied by `factors[i]`.
template <class T>
std::pair<double, double> scaled_energies(const Matrix<T>& energy, const Vector<T>& factors) {
  double off = 0;
  double on = 0;
  for (Index j = 0; j < energy.cols(); ++j) {
    const double outer = abs2<double>(factors[j]);
    off += 2 * outer * energy.col(j).head(j).dot(factors.head(j).cwiseAbs2());
    on += outer * outer * energy(j, j);
  }
  return {off, on};
}

/// How diagonal the balanced set is. Neither measure depends on the scale of the rows.
struct Quality {
  double level = infinity;  ///< sigma: the typical off-diagonal entry.
  double merit = infinity;  ///< psi: log J - (4/n) log |det B|, which rises as rows collapse.

  Quality() = default;

  template <class T>
  Quality(const Matrix<T>& energy, Index count, double log_determinant) {
    const Vector<T> factors = balancing_factors(energy);
    const auto n = static_cast<double>(energy.rows());
    const double off = scaled_energies(energy, factors).first;
    const double value =
        std::log(off + 1e-300) -
        4 / n * (log_determinant + static_cast<double>(factors.array().log().sum()));
    if (!std::isfinite(value)) return;
    level = std::sqrt(off / static_cast<double>(count) / std::max(n * (n - 1), 1.0));
    merit = value;
  }

  template <class Scalar>
  explicit Quality(const Fit<Scalar>& fit)
      : Quality(fit.moments.energy, fit.moments.n_measured, fit.estimate.log_determinant) {}
};

/// The rounding error of a balanced entry of B M_k B^+, in units of the machine's epsilon.
template <class Scalar>
double rounding_gain(const MatrixSet<Scalar>& set, const Matrix<Scalar>& rows,
                     const Vector<Real<Scalar>>& factors) {
  double sum = 0;
  for (Index a = 0; a < set.n; ++a) sum += rows.col(a).cwiseProduct(factors).squaredNorm();
  return set.typical_entry() * sum / std::sqrt(static_cast<double>(set.n));
}

/// The root mean square of the off-diagonal entries.
template <class Scalar>
double off_diagonal_rms(const Matrix<Scalar>& step) {
  double sum = 0;
  for (Index j = 0; j < step.cols(); ++j) {
    sum += step.col(j).head(j).squaredNorm() + step.col(j).tail(step.rows() - j - 1).squaredNorm();
  }
  return std::sqrt(sum / static_cast<double>(std::max<Index>(step.size() - step.rows(), 1)));
}

}  // namespace jointdiag::matrix
