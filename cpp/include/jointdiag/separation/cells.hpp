#pragma once

#include <limits>

#include "jointdiag/separation/tiles.hpp"

namespace jointdiag::separation {

/// Means over the cells k of R = B C_k B^H and of its diagonal d.
template <class Scalar>
struct CellMeans {
  Matrix<double> ratios;           ///< d_j / d_i.
  Matrix<double> joint_precision;  ///< 1 / (d_i d_j).
  Vector<double> precision;        ///< 1 / d_i.
  Vector<double> memory;           ///< d_i^2 over the squared mean: 1 for white, steady outputs.
  Matrix<Scalar> leak_gradient;    ///< R_ij / d_i.
  Matrix<Scalar> noise_gradient;   ///< R_ij / (d_i d_j).
  double misfit = 0;               ///< The mean coherence that no constant noise explains.
};

/// Positive definite covariances of time-frequency cells. White signals are one cell.
template <class Scalar>
class Cells {
 public:
  /// From a row of n^2 entries for each cell, and the number of samples behind each.
  Cells(const View<const Scalar>& covariances, Index n, double n_samples)
      : n_(n),
        n_samples_(n_samples),
        entries_(covariances.rows, n * n),
        weights_(Vector<double>::Constant(count(), 1 / static_cast<double>(count()))) {
    require(covariances.rows > 0 && covariances.cols == n * n, "expected square cells");
    for (Index first = 0; first < count(); first += 16) {
      for (Index j = 0; j < n * n; ++j) {
        for (Index k = first; k < std::min(count(), first + 16); ++k)
          entries_(k, j) = covariances(k, j);
      }
    }
  }

  /// From a function that gives cell k, where the samples behind the cells are not known.
  template <class Cell>
  Cells(Index n, const Vector<double>& weights, const Cell& cell)
      : n_(n), entries_(weights.size(), n * n), weights_(weights / weights.sum()) {
    for (Index k = 0; k < count(); ++k)
      entries_.row(k) = cell(k).transpose().reshaped().transpose();
  }

  Index count() const { return entries_.rows(); }
  /// The samples behind all cells, if chance alone gave this misfit. A pair fits three numbers.
  double implied_samples(double misfit) const {
    return std::max(1 / weights_.squaredNorm() - 3, 1.0) / std::max(misfit, 1e-30);
  }
  /// The information that two like sources seem to have. Correlated samples raise it, and the
  /// misfit with it.
  double chance(double misfit) const {
    return 8 * std::max(1 / n_samples_, misfit) / n_parts<Scalar>;
  }

  CellMeans<Scalar> means(const Matrix<Scalar>& unmixing, int n_threads) const;

 private:
  /// Column i holds row i of B C_k, for all k at once.
  Matrix<Scalar> half_products(const Matrix<Scalar>& unmixing, int n_threads) const {
    const auto cells = column_major(entries_.data(), count() * n_, n_);
    Matrix<Scalar> half(cells.rows, unmixing.rows());
    Stripes(cells.rows, 48, unmixing.size() * n_parts<Scalar>)
        .run(n_threads, [&](Index first, Index end) {
          multiply(cells.block(first, 0, end - first, n_), unmixing.transpose(),
                   half.middleRows(first, end - first));
        });
    return half;
  }

  Index n_;
  double n_samples_ = std::numeric_limits<double>::infinity();
  Matrix<Scalar> entries_;  ///< A column for each entry, so that vectors run across the cells.
  Vector<double> weights_;  ///< They add up to 1.
};

template <class Scalar>
CellMeans<Scalar> Cells<Scalar>::means(const Matrix<Scalar>& unmixing, int n_threads) const {
  require(unmixing.cols() == n_, "the matrix does not fit the cells");
  const Index n = unmixing.rows();
  const Matrix<Scalar> half = half_products(unmixing, n_threads);
  // Columns `first` to `end` of row i of each R.
  const auto row_of = [&](Index i, Index first, Index end) {
    return product(column_major(half.col(i).data(), count(), n_),
                   adjoint(unmixing).block(0, first, n_, end - first));
  };
  Matrix<double> powers(count(), n);
  for (Index i = 0; i < n; ++i) powers.col(i) = row_of(i, i, i + 1).real().cwiseMax(1e-30);
  const Matrix<double> inverses = powers.cwiseInverse();
  const Matrix<double> weighted = weights_.asDiagonal() * inverses;

  CellMeans<Scalar> result{product(weighted.transpose(), powers),
                           product(weighted.transpose(), inverses),
                           Vector<double>(n),
                           Vector<double>(n),
                           Matrix<Scalar>::Zero(n, n),
                           Matrix<Scalar>::Zero(n, n)};
  Vector<double> misfits = Vector<double>::Zero(n);
  const int used = threads_for(static_cast<double>(half.size() * n) / 2, n_threads);
  parallel_for(n, used, [&](Index i, int) {
    result.precision[i] = weighted.col(i).sum();
    result.memory[i] = powers.col(i).cwiseAbs2().dot(weights_) / abs2(powers.col(i).dot(weights_));
    const Matrix<Scalar> row = row_of(i, 0, i);
    Vector<Scalar> scaled(count());
    for (Index j = 0; j < i; ++j) {
      scaled << row.col(j).cwiseProduct(weighted.col(j));
      const Scalar noise = scaled.cwiseProduct(inverses.col(i)).sum();
      result.leak_gradient(j, i) = conjugate(scaled.sum());
      result.noise_gradient(i, j) = noise;
      result.noise_gradient(j, i) = conjugate(noise);
      result.leak_gradient(i, j) = row.col(j).cwiseProduct(weighted.col(i)).sum();
      misfits[i] += row.col(j).cwiseAbs2().cwiseProduct(weighted.col(j)).dot(inverses.col(i)) -
                    abs2(noise) / result.joint_precision(i, j);
    }
  });
  result.misfit = 2 * misfits.sum() / static_cast<double>(std::max<Index>(n * (n - 1), 1));
  return result;
}

}  // namespace jointdiag::separation
