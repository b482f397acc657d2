#pragma once

#include "jointdiag/matrix/coordinates.hpp"
#include "jointdiag/matrix/prepared_set.hpp"

namespace jointdiag::matrix {

/// diag(B M_k B^+) for every matrix of the caller's, from the prepared ones where they were kept.
template <class Scalar>
Matrix<Scalar> stack_diagonals(const MatrixStack<Scalar>& stack,
                               const PreparedSet<Scalar>& prepared,
                               const Coordinates<Scalar>& coordinates, const Fit<Scalar>& fit,
                               const Vector<Scalar>& factors) {
  using T = Real<Scalar>;
  const auto set = prepared.set(1);
  Matrix<Scalar> diagonals(set.n, stack.count);
  std::vector<bool> known(stack.count);
  const Vector<Scalar> squares = factors.unaryExpr([&](Scalar f) { return f * set.mirror(f); });
  const T unit = 1 / coordinates.unit();
  for (std::size_t slot = 0; slot < prepared.origins().size(); ++slot) {
    const Index k = prepared.origins()[slot];
    const Scalar* own = &fit.moments.diagonals(0, static_cast<Index>(slot) * prepared.per_matrix());
    const T unweighted =
        unit / static_cast<T>(std::sqrt(prepared.weights()[slot * prepared.per_matrix()]));
    for (Index i = 0; i < set.n; ++i) {
      const Scalar skew =
          prepared.per_matrix() == 2 ? make_scalar<Scalar>(0, 1) * own[set.n + i] : 0;
      diagonals(i, k) = (own[i] + skew) * squares[i] * unit * unweighted;
    }
    known[k] = true;
  }
  for (Index k = 0; k < stack.count; ++k) {
    if (known[k]) continue;
    const Matrix<Scalar> rows = coordinates.rows(fit.estimate.rows);
    const Matrix<Scalar> half = product(rows, row_major(stack.matrix(k), stack.size, stack.size));
    for (Index i = 0; i < set.n; ++i) {
      Scalar sum = 0;
      for (Index j = 0; j < stack.size; ++j) sum += half(i, j) * set.mirror(rows(i, j));
      diagonals(i, k) = sum * squares[i];
    }
  }
  return diagonals;
}

/// Fills in the arrays of a result. The columns of the mixing matrix get unit norm and a real
/// positive largest entry, in order of falling energy.
template <class Scalar>
void present(const MatrixStack<Scalar>& stack, const PreparedSet<Scalar>& prepared,
             const Coordinates<Scalar>& coordinates, const Fit<Scalar>& fit,
             Diagonalization<Scalar>& result) {
  const Index n = coordinates.dimension();
  const Matrix<Scalar> mixing = coordinates.mixing(fit.estimate.mixing);
  const Matrix<Scalar> rows = coordinates.rows(fit.estimate.rows);
  Vector<Scalar> factors(n);
  std::vector<Index> peaks(n);
  std::vector<std::pair<double, Index>> order(n);
  for (Index j = 0; j < n; ++j) {
    mixing.col(j).cwiseAbs2().maxCoeff(&peaks[j]);
    const Scalar peak = mixing(peaks[j], j);
    factors[j] = peak * (mixing.col(j).norm() / std::abs(peak));
    order[j] = {-abs2<double>(std::abs(factors[j])) * std::sqrt(fit.moments.energy(j, j)), j};
  }
  std::sort(order.begin(), order.end());
  const Matrix<Scalar> diagonals = stack_diagonals(stack, prepared, coordinates, fit, factors);
  result.diagonalizer.resize(n, rows.cols());
  result.mixing.resize(mixing.rows(), n);
  result.diagonals.resize(stack.count, n);
  for (Index place = 0; place < n; ++place) {
    const Index j = order[place].second;
    result.diagonalizer.row(place) = rows.row(j) * factors[j];
    result.mixing.col(place) = mixing.col(j) * (Real<Scalar>(1) / factors[j]);
    result.mixing(peaks[j], place) = std::real(result.mixing(peaks[j], place));
    result.diagonals.col(place) = diagonals.row(j).transpose();
  }
}

}  // namespace jointdiag::matrix
