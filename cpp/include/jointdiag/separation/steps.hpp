#pragma once

#include <vector>

#include "jointdiag/linalg/product.hpp"

namespace jointdiag::separation {

template <class Scalar>
void normalize_rows(Matrix<Scalar>& matrix) {
  for (Index i = 0; i < matrix.rows(); ++i) matrix.row(i).normalize();
}

template <class Scalar>
Matrix<Scalar> take_rows(const Matrix<Scalar>& matrix, const std::vector<Index>& places) {
  Matrix<Scalar> rows(places.size(), matrix.cols());
  for (Index k = 0; k < rows.rows(); ++k) rows.row(k) = matrix.row(places[k]);
  return rows;
}

template <class Scalar>
void put_rows(const Matrix<Scalar>& rows, const std::vector<Index>& places,
              Matrix<Scalar>& matrix) {
  for (Index k = 0; k < rows.rows(); ++k) matrix.row(places[k]) = rows.row(k);
}

/// Scales `leaks` down to a spectral norm of about one half, so that no step can make the
/// unmixing matrix singular, and then takes them out of it.
template <class Scalar>
void remove_leaks(Matrix<Scalar>& leaks, Matrix<Scalar>& unmixing) {
  constexpr double limit = 0.5;
  if (leaks.norm() > limit) {
    Matrix<Scalar> probe = Matrix<Scalar>::Ones(leaks.cols(), 1);
    Index strongest = 0;
    for (Index i = 1; i < leaks.rows(); ++i) {
      if (leaks.row(i).squaredNorm() > leaks.row(strongest).squaredNorm()) strongest = i;
    }
    for (Index j = 0; j < leaks.cols(); ++j) probe(j) = conjugate(leaks(strongest, j));
    for (int round = 0; round < 4; ++round) {
      probe.normalize();
      probe = product(adjoint(leaks), product(leaks, probe));
    }
    leaks *= std::min(1.0, limit / std::sqrt(probe.norm()));
  }
  unmixing -= product(leaks, unmixing);
  normalize_rows(unmixing);
}

}  // namespace jointdiag::separation
