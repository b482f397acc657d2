#pragma once

#include "jointdiag/linalg/product.hpp"
#include "jointdiag/linalg/rows.hpp"

namespace jointdiag::separation {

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
