#pragma once

#include <array>

#include "jointdiag/linalg/inverse.hpp"
#include "jointdiag/matrix/matrix_set.hpp"
#include "jointdiag/optimize/conjugate_gradients.hpp"

namespace jointdiag::matrix {

/// The Gauss-Newton matrix of sum_k |M_k - A D_k A^+|^2 with D eliminated. It maps x to
/// x P + A (T^+ o Gamma + (X Gamma) o V), where T = A^H x and X = -2 Z^-1 (T o V^T).
template <class Scalar>
struct NormalEquations {
  Matrix<Scalar> mixing;          ///< A, with unit columns.
  Matrix<Scalar> overlaps;        ///< V = A^+ conj(c(A)).
  Matrix<Scalar> fitter;          ///< Z^-1, which gives D from the diagonals of A^H M conj(c(A)).
  Matrix<Scalar> profiles;        ///< Gamma = D^T conj(D).
  Matrix<Scalar> block;           ///< P = V o Gamma, damped.
  Matrix<Scalar> preconditioner;  ///< P^-1.
  bool hermitian = false;

  /// About how much worse than a typical direction the preconditioner serves the softest one.
  /// It is large where columns of A are close to each other, or K is small.
  double stiffness() const {
    double fitting = 1;
    double coupling = 1;
    for (Index j = 0; j < block.rows(); ++j) {
      fitting = std::max<double>(fitting, std::real(fitter(j, j)));
      coupling = std::max<double>(coupling, std::real(block(j, j) * preconditioner(j, j)));
    }
    return abs2(fitting * coupling);
  }

  template <class Other>
  NormalEquations<Other> cast() const {
    const auto convert = [](const Matrix<Scalar>& from) -> Matrix<Other> {
      return from.template cast<Other>();
    };
    return {convert(mixing), convert(overlaps),       convert(fitter), convert(profiles),
            convert(block),  convert(preconditioner), hermitian};
  }

  /// Conjugate gradients preconditioned by P, in place. Says whether `max_steps` shrank the energy
  /// of the residual by `reduction`.
  bool solve(Matrix<Scalar>& right_side, double reduction, int max_steps) const {
    const MatrixSet<Scalar> field{nullptr, 0, 0, hermitian};

    Matrix<Scalar> projected = block, first = block, second = block;
    const auto apply = [&](const Matrix<Scalar>& x, Matrix<Scalar>& image) {
      multiply(adjoint(mixing), x, projected);
      // V is Hermitian, so its transpose is its conjugate.
      for (Index at = 0; at < x.size(); ++at) first(at) = projected(at) * conjugate(overlaps(at));
      field.restrict_to_field(first);
      multiply(fitter, first, second);
      multiply(second, profiles, first);
      field.copy_dagger(projected, second);
      for (Index at = 0; at < x.size(); ++at) {
        first(at) = second(at) * profiles(at) - Real<Scalar>(2) * first(at) * overlaps(at);
      }
      multiply(x, block, image);
      multiply(mixing, first, image, Update::add);
    };
    const auto precondition = [&](const Matrix<Scalar>& x, Matrix<Scalar>& y) {
      multiply(x, preconditioner, y);
    };
    ConjugateGradients<Matrix<Scalar>> solver;
    const bool solved = solver.solve(right_side, apply, precondition, reduction, max_steps);
    right_side = std::move(solver.solution);
    return solved;
  }
};

}  // namespace jointdiag::matrix
