#pragma once

#include "jointdiag/matrix/prepared_set.hpp"
#include "jointdiag/matrix/starts.hpp"

// Cheap tests of what kind of set the solver has been given.
namespace jointdiag::matrix {

/// True proves that no direction of [M_1 ... M_K] is below `tolerance` times the typical one,
/// since no combination of the matrices has a larger least singular value than they have.
template <class Scalar>
bool has_full_rank(const MatrixSet<Scalar>& set, double energy, double tolerance) {
  const double least = abs2(tolerance) * energy / static_cast<double>(set.n);
  const auto proves = [&](Matrix<Scalar> matrix, double weight_energy) {
    invert_in_place(matrix);
    return matrix.squaredNorm() * weight_energy * least < 1;
  };
  if (proves(set[0], 1)) return true;
  Random random;
  Vector<Scalar> weights = Vector<Scalar>::Ones(set.count);
  Matrix<Scalar> combination(set.n, set.n);
  for (int attempt = 0; attempt < 4; ++attempt) {
    multiply(set.columns(), weights,
             column_major(combination.data(), combination.size(), Index{1}));
    if (proves(combination, weights.squaredNorm())) return true;
    weights = random.normal<Scalar>(set.count, 1);
  }
  return false;
}

/// Whether the matrices are all multiples of the first, to within `tolerance`.
template <class Scalar>
bool is_proportional(const MatrixSet<Scalar>& set, double tolerance) {
  const Real<Scalar> first = set[0].squaredNorm();
  for (Index k = 1; k < set.count; ++k) {
    const Scalar share = set[0].reshaped().dot(set[k].reshaped()) / first;
    const double rest = (set[k] - share * set[0]).squaredNorm();
    if (!(rest <= abs2(tolerance) * set[k].squaredNorm())) return false;
  }
  return true;
}

/// Whether a matrix is positive definite beyond rounding.
template <class Scalar>
bool is_definite(const Matrix<Scalar>& matrix) {
  if (matrix.rows() > 32) check_interrupt();
  const auto factor = cholesky(matrix);
  for (Index i = 0; factor && i < matrix.rows(); ++i) {
    if (abs2((*factor)(i, i)) < 16 * epsilon<Scalar> * std::real(matrix(i, i))) return false;
  }
  return factor.has_value();
}

template <class Scalar>
bool all_definite(const MatrixSet<Scalar>& set) {
  for (Index k = 0; k < set.count; ++k) {
    if (!is_definite<Scalar>(set[k])) return false;
  }
  return set.may_be_definite();
}

/// Whether every two components have distinguishable diagonals over the set: not proportional,
/// or for an orthogonal diagonalizer not equal.
template <class Scalar>
bool has_distinct_profiles(const Matrix<Scalar>& diagonals, bool orthogonal, double resolution) {
  const Matrix<Scalar> products = gram(diagonals);
  const double limit = std::max(abs2(100 * resolution), 32.0 * epsilon<Scalar>);
  for (Index j = 0; j < products.cols(); ++j) {
    for (Index i = 0; i < j; ++i) {
      const double first = std::real(products(i, i));
      const double second = std::real(products(j, j));
      const double likeness = orthogonal ? 2 * std::real(products(i, j)) / (first + second)
                                         : abs2(products(i, j)) / (first * second);
      if (!(1 - likeness > limit)) return false;
    }
  }
  return true;
}

}  // namespace jointdiag::matrix
