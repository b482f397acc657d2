#pragma once

#include "jointdiag/separation/fixed_point.hpp"

// T-ALUJA-A on the cumulant c22 without forming it: thesis (4.45), or (4.49) for real signals,
// for all pairs at once. A sweep is two passes, and takes n^2 memory instead of n^4.
namespace jointdiag::separation {

namespace detail {

/// Row j is the fibre R_jjj: cum(y_j, y_j, y_j*, z*).
template <class Scalar>
Matrix<Scalar> diagonal_fibres(const WhiteSample<Scalar>& white, const Matrix<Scalar>& rows,
                               const Matrix<Scalar>& squares) {
  using L = Lanes<Scalar>;
  const auto add = [&](OutputTile& tile, const View<double>& sums) {
    for (Index j = 0; j < white.size(); ++j) {
      const L square = L::all(squares(j, j));
      for (Index t = 0; t < tile.count; t += Floats::width) {
        const L y = L::load(tile.outputs, j, t);
        (y * (y.power() - Floats::all(2)) - square * y.conjugate()).store(tile.work, j, t);
      }
    }
    tile.add_products(tile.work, tile.inputs, sums);
  };
  Matrix<double> sums =
      sum_over_outputs(white.samples, product(rows, white.whitener), white.size() * L::parts,
                       white.samples.rows * L::parts, white.n_threads, add);
  return product(white.mean(view(sums)), adjoint(white.whitener));
}

}  // namespace detail

/// The leaks -u_ij of one sweep, for unit rows that act on the whitened samples.
template <class Scalar>
Matrix<Scalar> cumulant_leaks(const WhiteSample<Scalar>& white, const Matrix<Scalar>& rows) {
  using L = Lanes<Scalar>;
  const Index n = white.size();
  const Matrix<Scalar> squares = white.pseudo_products(rows, rows);
  const Matrix<Scalar> fibres = detail::diagonal_fibres(white, rows, squares);
  const Matrix<Scalar> cross = product(rows, adjoint(fibres));
  const Matrix<Scalar> pseudo_cross = white.pseudo_products(rows, fibres);
  const auto add = [&](OutputTile& tile, const View<double>& sums) {
    for (Index j = 0; j < n; ++j) {
      const L square = L::all(squares(j, j));
      const L a = L::all(cross(j, j));
      const L b = L::all(pseudo_cross(j, j));
      const Floats two = Floats::all(2);
      for (Index t = 0; t < tile.count; t += Floats::width) {
        const L y = L::load(tile.outputs, j, t);
        const L w = L::load(tile.outputs, n + j, t);
        const L first = w * (y.power() - Floats::all(1)) - a.conjugate() * y - b * y.conjugate();
        const L second = (y * y - square) * w.conjugate() - a * y * two;
        (first * two + second).store(tile.work, j, t);
      }
    }
    tile.add_products(tile.outputs, tile.work, sums);
  };
  Matrix<Scalar> both(2 * n, white.samples.rows);
  multiply(rows, white.whitener, both.topRows(n));
  multiply(fibres, white.whitener, both.bottomRows(n));
  Matrix<double> sums =
      sum_over_outputs(white.samples, both, n * L::parts, n * L::parts, white.n_threads, add);
  Matrix<Scalar> leaks = white.mean(view(sums));
  for (Index j = 0; j < n; ++j) {
    leaks.col(j) /= 3 * fibres.row(j).squaredNorm();
    leaks(j, j) = 0;
  }
  return leaks;
}

/// Empty unless the sweeps converge.
template <class Scalar>
std::optional<Matrix<Scalar>> cumulant_sweeps(const WhiteSample<Scalar>& white,
                                              Matrix<Scalar> rows) {
  for (int sweep = 0; sweep < 20; ++sweep) {
    Matrix<Scalar> leaks = cumulant_leaks(white, rows);
    if (!leaks.allFinite()) break;
    const bool converged = leaks.cwiseAbs2().maxCoeff() < 1e-6;
    remove_leaks(leaks, rows);
    if (converged) return rows;
  }
  return std::nullopt;
}

}  // namespace jointdiag::separation
