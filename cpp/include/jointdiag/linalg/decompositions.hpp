#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/QR>
#include <optional>

#include "jointdiag/core/random.hpp"
#include "jointdiag/linalg/product.hpp"

// Eigen's decompositions behind plain functions, so that each is compiled once.
namespace jointdiag {

template <class Scalar>
struct HermitianEigen {
  Vector<Real<Scalar>> values;  ///< Falling.
  Matrix<Scalar> vectors;       ///< Orthonormal columns.
};

/// Reads the lower triangle. Input that is not finite gives zero values and the identity.
template <class Scalar>
HermitianEigen<Scalar> hermitian_eigen(const Matrix<Scalar>& matrix) {
  const Index n = matrix.rows();
  const Eigen::SelfAdjointEigenSolver<Matrix<Scalar>> solver(matrix);
  if (solver.info() != Eigen::Success || !solver.eigenvalues().allFinite()) {
    return {Vector<Real<Scalar>>::Zero(n), Matrix<Scalar>::Identity(n, n)};
  }
  return {solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse()};
}

template <class Scalar>
struct GeneralEigen {
  Vector<std::complex<Real<Scalar>>> values;
  /// Unit columns. A real matrix gives the real and imaginary parts of each conjugate pair.
  Matrix<Scalar> vectors;
};

/// Empty if the matrix is not finite or the QR iteration fails.
template <class Scalar>
std::optional<GeneralEigen<Scalar>> general_eigen(const Matrix<Scalar>& matrix) {
  if (!matrix.allFinite()) return std::nullopt;
  GeneralEigen<Scalar> result;
  if constexpr (is_complex<Scalar>) {
    const Eigen::ComplexEigenSolver<Matrix<Scalar>> solver(matrix);
    if (solver.info() != Eigen::Success) return std::nullopt;
    result = {solver.eigenvalues(), solver.eigenvectors()};
  } else {
    // Rows a power of two apart evict each other from the cache. A border of zeros, which the
    // iteration never touches, halves the time at n = 128.
    const Index n = matrix.rows();
    const Index border = n % 32 == 0 ? 4 : 0;
    Matrix<Scalar> padded = Matrix<Scalar>::Zero(n + border, n + border);
    padded.topLeftCorner(n, n) = matrix;
    const Eigen::EigenSolver<Matrix<Scalar>> solver(padded);
    if (solver.info() != Eigen::Success) return std::nullopt;
    result = {solver.eigenvalues().head(n), solver.pseudoEigenvectors().topLeftCorner(n, n)};
  }
  for (Index j = 0; j < matrix.cols(); ++j) result.vectors.col(j).normalize();
  if (!result.vectors.allFinite()) return std::nullopt;
  return result;
}

/// a^-1 b by pivoted LU. A singular matrix gives entries that are not finite.
template <class Scalar>
Matrix<Scalar> solve(const Matrix<Scalar>& a, const Matrix<Scalar>& b) {
  return Eigen::PartialPivLU<Matrix<Scalar>>(a).solve(b);
}

template <class Scalar>
Matrix<Scalar> inverse(const Matrix<Scalar>& matrix) {
  return solve<Scalar>(matrix, Matrix<Scalar>::Identity(matrix.rows(), matrix.cols()));
}

/// Minus infinity for a singular matrix.
template <class Scalar>
double log_abs_determinant(const Matrix<Scalar>& matrix) {
  const Eigen::PartialPivLU<Matrix<Scalar>> lu(matrix);
  double sum = 0;
  for (Index i = 0; i < matrix.rows(); ++i) sum += std::log(std::abs(lu.matrixLU()(i, i)));
  return sum;
}

/// The lower triangular L with L L^H = matrix; empty unless it is positive definite.
template <class Scalar>
std::optional<Matrix<Scalar>> cholesky(const Matrix<Scalar>& matrix) {
  const Eigen::LLT<Matrix<Scalar>> llt(matrix);
  if (llt.info() != Eigen::Success || !llt.matrixLLT().diagonal().allFinite()) return std::nullopt;
  return Matrix<Scalar>(llt.matrixL());
}

/// Orthonormal columns whose leading ones span those of a tall matrix, whatever its rank.
template <class Scalar>
Matrix<Scalar> orthonormalize(const Matrix<Scalar>& tall) {
  Matrix<Scalar> basis = Matrix<Scalar>::Identity(tall.rows(), std::min(tall.rows(), tall.cols()));
  const Eigen::HouseholderQR<Matrix<Scalar>> qr(tall);
  qr.householderQ().applyThisOnTheLeft(basis);
  return basis;
}

template <class Scalar>
Matrix<Scalar> random_rotation(Index n, Random& random) {
  return orthonormalize(random.normal<Scalar>(n, n));
}

}  // namespace jointdiag
