#pragma once

#include <vector>

#include "jointdiag/autoregressive/model_steps.hpp"
#include "jointdiag/autoregressive/statistics.hpp"

namespace jointdiag::autoregressive {

template <class Scalar>
struct Whitening {
  Matrix<Scalar> matrix;
  bool full_rank;
};

/// Directions lost in rounding are raised no further than that level calls for.
template <class Scalar>
Whitening<Scalar> whitening_of(const Matrix<Scalar>& covariance) {
  using T = Real<Scalar>;
  auto [values, vectors] = hermitian_eigen(covariance);
  const T least = std::max(epsilon<Scalar> * static_cast<T>(values.size()) * values(0),
                           std::numeric_limits<T>::min());
  for (Index k = 0; k < values.size(); ++k) {
    vectors.col(k) *= 1 / std::sqrt(std::max(values(k), least));
  }
  return {vectors.adjoint(), values(values.size() - 1) > least};
}

/// The directions that decorrelate both the record differenced so many times and its next
/// difference. With none this is AMUSE; with one it tells strongly low-pass sources apart.
template <class Scalar>
Matrix<Scalar> difference_start(const Statistics<Scalar>& statistics, Index n_differences) {
  const auto power = [&](Index count) {
    Vector<Scalar> taps = Vector<Scalar>::Unit(count + 1, 0);
    for (Index done = 1; done <= count; ++done) {
      for (Index i = done; i > 0; --i) taps(i) -= taps(i - 1);
    }
    return ellipsoid(statistics, taps);
  };
  const Matrix<Scalar> whitener = whitening_of(power(n_differences)).matrix;
  const Matrix<Scalar> next =
      product(product(whitener, power(n_differences + 1)), adjoint(whitener));
  return product(adjoint(whitener), hermitian_eigen(next).vectors);
}

/// Whether two sets of directions give nearly the same sources of whitened data, in any order.
template <class Scalar>
bool same_sources(const Matrix<Scalar>& first, const Matrix<Scalar>& second) {
  const Matrix<Scalar> overlaps = product(adjoint(first), second);
  for (Index k = 0; k < first.cols(); ++k) {
    Real<Scalar> best = 0;
    for (Index j = 0; j < second.cols(); ++j) {
      best = std::max(best, abs2(overlaps(k, j)) / second.col(j).squaredNorm());
    }
    if (best < Real<Scalar>(0.98) * first.col(k).squaredNorm()) return false;
  }
  return true;
}

/// Which fitted source should take each of the given orders: exchanges pairs while that helps.
template <class Scalar>
std::vector<Index> match_orders(const std::vector<Model<Scalar>>& models,
                                const std::vector<Index>& orders, double n_samples) {
  const auto n = static_cast<Index>(orders.size());
  std::vector<Index> sources(n);
  for (Index k = 0; k < n; ++k) sources[k] = k;
  const auto cost = [&](Index source, Index slot) {
    return truncation_cost(models[source].partials, orders[slot], n_samples);
  };
  for (bool exchanged = true; std::exchange(exchanged, false);) {
    check_interrupt();
    for (Index k = 0; k < n; ++k) {
      for (Index j = 0; j < k; ++j) {
        if (cost(sources[k], j) + cost(sources[j], k) < cost(sources[k], k) + cost(sources[j], j)) {
          std::swap(sources[k], sources[j]);
          exchanged = true;
        }
      }
    }
  }
  return sources;
}

}  // namespace jointdiag::autoregressive
