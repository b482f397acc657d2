#pragma once

#include "jointdiag/linalg/decompositions.hpp"
#include "jointdiag/matrix/rules/small_algebra.hpp"
#include "jointdiag/matrix/sweep.hpp"

namespace jointdiag::matrix {

/// Cardoso and Souloumiac's Jacobi angles, for real and Hermitian sets.
struct OrthogonalRule : PairRule {
  static constexpr bool balances = false;
  static constexpr double negligible = 1e-4;

  template <class Scalar, class Symmetry>
  SmallMatrix<Scalar, 2> step(const PackedSet<Scalar, Symmetry>& set, Index i, Index j) const {
    using T = Real<Scalar>;
    const auto corner = set.corner_gram(i, j);
    const auto unit = make_scalar<Scalar>(0, 1);
    const auto gram = gram_of<Scalar>(corner, {{{1, 0, 0, -1}, {0, 1, 1, 0}, {0, -unit, unit, 0}}});
    // Between equal diagonals, an angle fitted to rounding would never settle.
    const bool settled = std::real(corner[1][1]) <=
                         16 * epsilon<T> * epsilon<T> * std::real(corner[0][0] + corner[3][3]);
    const auto axis = settled ? std::nullopt : eigenvector<T>(gram, 2);
    if (!axis) return LuPair<Scalar>().transform();
    const auto [along, real, imaginary] = *axis;
    const T cosine = std::sqrt((1 + std::abs(along)) / 2);
    const Scalar sine = make_scalar<Scalar>(real, imaginary) / std::copysign(2 * cosine, along);
    return {{{cosine, sine}, {-conjugate(sine), cosine}}};
  }
};

/// A reconstruction of CJDi, for real and Hermitian sets. A Givens rotation times a hyperbolic one
/// minimizes the real part of R_ij, and a second such product its imaginary part.
struct CjdiRule : PairRule {
  static constexpr bool may_refuse = true;

  template <class Scalar, class Symmetry>
  SmallMatrix<Scalar, 2> step(const PackedSet<Scalar, Symmetry>& set, Index i, Index j) const {
    using T = Real<Scalar>;
    const auto corner = set.corner_gram(i, j);
    auto rows = LuPair<Scalar>().transform();
    for (int part = 0; part < n_parts<Scalar>; ++part) {
      // Turning the second row by a quarter brings the imaginary part into play.
      const auto phase = make_scalar<Scalar>(static_cast<T>(1 - part), static_cast<T>(part));
      const auto x = rows[0];
      const SmallVector<Scalar, 2> y{phase * rows[1][0], phase * rows[1][1]};
      const auto xx = corner_weights<Symmetry>(x, x), xy = corner_weights<Symmetry>(x, y);
      const auto yx = corner_weights<Symmetry>(y, x), yy = corner_weights<Symmetry>(y, y);
      std::array<SmallVector<Scalar, 4>, 3> terms{};
      for (int entry = 0; entry < 4; ++entry) {
        terms[0][entry] = xx[entry] + yy[entry];
        terms[1][entry] = xx[entry] - yy[entry];
        terms[2][entry] = xy[entry] + yx[entry];
      }
      const auto median = eigenvector<T>(gram_of(corner, terms), 1, -1);
      if (!median) continue;
      const auto [sum, difference, off] = *median;
      const auto turn =
          LuPair<T>::from_symmetric_weights({sum + difference, 2 * off, sum - difference})
              .balanced_transform();
      for (int b = 0; b < 2; ++b) {
        rows[0][b] = turn[0][0] * x[b] + turn[0][1] * y[b];
        rows[1][b] = (turn[1][0] * x[b] + turn[1][1] * y[b]) * conjugate(phase);
      }
    }
    return rows;
  }
};

/// A reconstruction of JTJD: the two dominant combinations of the pair's 2 x 2 blocks stand for
/// them all, and their generalized eigenvectors diagonalize both.
struct JtjdRule : PairRule {
  static constexpr bool may_refuse = true;

  template <class Scalar, class Symmetry>
  SmallMatrix<Scalar, 2> step(const PackedSet<Scalar, Symmetry>& set, Index i, Index j) const {
    const auto corner = set.corner_gram(i, j);
    // Read by columns, the array is the conjugate Gram matrix, whose eigenvectors are the blocks.
    Matrix<Scalar> gram(4, 4);
    for (int entry = 0; entry < 16; ++entry) gram(entry) = corner[entry / 4][entry % 4];
    const Matrix<Scalar> blocks = hermitian_eigen(gram).vectors;
    const auto minor = [&](int a, int b) {
      return blocks(a, 0) * blocks(b, 1) - blocks(b, 0) * blocks(a, 1);
    };
    // Both blocks map an eigenvector (w0, w1) to one direction, which is a quadratic in w1 / w0.
    SmallVector<Scalar, 3> weights{minor(1, 3), -minor(0, 3) - minor(1, 2), minor(0, 2)};
    for (auto& weight : weights) weight = mirror<Symmetry>(weight);
    const auto transform = LuPair<Scalar>::from_symmetric_weights(weights).balanced_transform();
    // Complex eigenvalues of a Hermitian pencil give vectors that make the entry grow.
    const auto entry = corner_weights<Symmetry>(transform[0], transform[1]);
    const bool sound = real_inner(entry, times(corner, entry)) <= 1.1 * std::real(corner[1][1]);
    return sound ? transform : LuPair<Scalar>().transform();
  }
};

}  // namespace jointdiag::matrix
