#pragma once

#include "jointdiag/autoregressive/lagged_products.hpp"
#include "jointdiag/autoregressive/model.hpp"

namespace jointdiag::autoregressive {

/// All that the exact likelihood needs of a record, whatever its length.
template <class Scalar>
struct Statistics {
  Matrix<Scalar> products;  ///< As `lagged_products` gives them, for lags 0 to p.
  Matrix<Scalar> head;      ///< The first p samples. Zeros give the prewindowed likelihood.
  Matrix<Scalar> tail;      ///< The last p samples, the last one first.
  double n_samples = 0;

  Index n_channels() const { return head.rows(); }
  Index max_order() const { return head.cols(); }
  auto lag(Index l) { return square(&products(0, l)); }
  auto lag(Index l) const { return square(&products(0, l)); }

  void validate() const {
    require(n_channels() > 0 && tail.rows() == n_channels() && tail.cols() == max_order() &&
                products.rows() == n_channels() * n_channels() &&
                products.cols() == max_order() + 1,
            "the statistics disagree in shape");
    require(n_samples > 2 * static_cast<double>(max_order()) && std::isfinite(n_samples),
            "the record needs more samples than twice the order");
    require(products.allFinite() && head.allFinite() && tail.allFinite(),
            "the statistics are not finite");
  }

  /// Becomes the statistics of matrix * x.
  void transform(const Matrix<Scalar>& matrix) {
    for (Index l = 0; l <= max_order(); ++l) {
      multiply(product(matrix, lag(l)), adjoint(matrix), lag(l));
    }
    head = product(matrix, head);
    tail = product(matrix, tail);
  }

 private:
  template <class Entry>
  View<Entry> square(Entry* data) const {
    return column_major(data, n_channels(), n_channels());
  }
};

/// The statistics of signals with one channel per row, taken as they are.
template <class Scalar>
Statistics<Scalar> statistics_of(const Matrix<Scalar>& signals, Index max_order,
                                 int n_threads = 1) {
  require(max_order >= 0 && signals.cols() > 2 * max_order,
          "the record needs more samples than twice the order");
  return {lagged_products(view(signals), max_order, signals.cols(), n_threads),
          signals.leftCols(max_order), signals.rightCols(max_order).rowwise().reverse(),
          static_cast<double>(signals.cols())};
}

/// The statistics of each source w^H x alone, for the columns w of `directions`.
template <class Scalar>
class SourceStatistics {
 public:
  SourceStatistics(const Statistics<Scalar>& all, const Matrix<Scalar>& directions, Index max_order)
      : autocovariances_(directions.cols(), max_order + 1),
        head_(product(adjoint(directions), all.head)),
        tail_(product(adjoint(directions), all.tail)) {
    Matrix<Scalar> images(directions.rows(), directions.cols());
    for (Index l = 0; l <= max_order; ++l) {
      multiply(all.lag(l), directions, images);
      for (Index k = 0; k < directions.cols(); ++k) {
        autocovariances_(k, l) = directions.col(k).dot(images.col(k));
      }
    }
  }

  /// D(i, j), the sum of s(t + i) conj(s(t + j)) over the first T - i - j samples.
  Matrix<Scalar> form(Index k, Index order) const {
    Matrix<Scalar> sums(order + 1, order + 1);
    for (Index i = 0; i <= order; ++i) sums(i, 0) = autocovariances_(k, i);
    for (Index j = 0; j < order; ++j) {
      for (Index i = j; i < order; ++i) {
        sums(i + 1, j + 1) = sums(i, j) - head_(k, i) * conjugate(head_(k, j)) -
                             conjugate(tail_(k, i)) * tail_(k, j);
      }
    }
    mirror_lower(sums);
    return sums;
  }

 private:
  Matrix<Scalar> autocovariances_;
  Matrix<Scalar> head_;
  Matrix<Scalar> tail_;
};

/// The paper's Lambda: w^H Lambda w is the energy per sample that a filter leaves of w^H x.
/// It is the covariance of the filtered, zero-padded record, less what runs off either end.
template <class Scalar>
Matrix<Scalar> ellipsoid(const Statistics<Scalar>& all, const Vector<Scalar>& taps) {
  const Index n = all.n_channels();
  const Index order = taps.size() - 1;
  Vector<Scalar> weights(order + 1);
  for (Index l = 0; l <= order; ++l) {
    weights(l) = taps.tail(order + 1 - l).dot(taps.head(order + 1 - l));
  }
  weights(0) /= Real<Scalar>(2);
  const Vector<Scalar> flat = times(all.products.leftCols(order + 1), weights);
  const Eigen::Map<const Matrix<Scalar>> half(flat.data(), n, n);
  Matrix<Scalar> hankel = Matrix<Scalar>::Zero(order, order);
  for (Index j = 0; j < order; ++j) hankel.col(j).head(order - j) = taps.tail(order - j);
  Matrix<Scalar> ends(n, 2 * order);
  multiply(view(all.head).block(0, 0, n, order), view(hankel).conjugate(), ends.leftCols(order));
  multiply(view(all.tail).block(0, 0, n, order), hankel, ends.rightCols(order));
  Matrix<Scalar> sum = half + half.adjoint();
  multiply_lower(ends, adjoint(ends), sum, Update::subtract);
  mirror_lower(sum);
  sum *= static_cast<Real<Scalar>>(1 / all.n_samples);
  return sum;
}

}  // namespace jointdiag::autoregressive
