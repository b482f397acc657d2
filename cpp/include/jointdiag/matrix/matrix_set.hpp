#pragma once

#include "jointdiag/linalg/view.hpp"

// One scalar map c covers the three symmetries: conjugation for Hermitian sets and the identity
// otherwise. X^+ is the transpose of c(X).
namespace jointdiag::matrix {

/// A window on [M_1 ... M_K], column-major, with M_k^+ = M_k.
template <class Scalar>
struct MatrixSet {
  const Scalar* data = nullptr;
  Index n = 0;
  Index count = 0;
  bool hermitian = false;
  int n_threads = 1;

  View<const Scalar> matrices(Index first, Index number) const {
    return column_major(data + first * n * n, n, number * n);
  }
  /// Each matrix as one column.
  View<const Scalar> columns() const { return column_major(data, n * n, count); }
  Eigen::Map<const Matrix<Scalar>> operator[](Index k) const { return {data + k * n * n, n, n}; }
  MatrixSet head(Index number) const {
    return {data, n, std::min(count, number), hermitian, n_threads};
  }
  /// Other matrices of the same size and symmetry, a column each.
  MatrixSet like(const Matrix<Scalar>& others) const {
    return {others.data(), n, others.cols(), hermitian, n_threads};
  }

  /// X^+.
  template <class Dense>
  auto dagger(const Dense& dense) const {
    return view(dense).transpose().conjugate(hermitian);
  }
  /// Writes X^+ of a square matrix, in strips that use whole cache lines on both sides.
  void copy_dagger(const Matrix<Scalar>& from, Matrix<Scalar>& to) const {
    constexpr Index strip = 8;
    const Index size = from.rows();
    to.resize(size, size);
    for (Index first = 0; first < size; first += strip) {
      const Index end = std::min(size, first + strip);
      for (Index j = 0; j < size; ++j) {
        for (Index i = first; i < end; ++i) to(j, i) = mirror(from(i, j));
      }
    }
  }
  Scalar mirror(Scalar value) const { return hermitian ? conjugate(value) : value; }
  /// Hermitian sets have real diagonals, so only real combinations of them are Hermitian.
  void restrict_to_field(Matrix<Scalar>& values) const {
    if constexpr (is_complex<Scalar>) {
      if (hermitian) values.imag().setZero();
    }
  }
  bool may_be_definite() const { return hermitian || !is_complex<Scalar>; }

  double n_pairs() const { return static_cast<double>(std::max<Index>(n * (n - 1), 1)); }
  /// The root mean square of the entries of the first few matrices.
  double typical_entry() const {
    const Index entries = std::min<Index>(count, 3) * n * n;
    const double energy = Eigen::Map<const Vector<Scalar>>(data, entries).squaredNorm();
    return std::sqrt(energy / static_cast<double>(entries));
  }
};

}  // namespace jointdiag::matrix
