#pragma once

#include "jointdiag/autoregressive/model.hpp"
#include "jointdiag/autoregressive/statistics.hpp"
#include "jointdiag/linalg/decompositions.hpp"

namespace jointdiag::autoregressive {

/// The exact log-likelihood of sources `unmixing * x` with unit innovation variance and a row of
/// partial autocorrelations each. It leaves out the constant: K T log(2 pi) / 2 for real
/// signals, K T log(pi) for circular complex ones.
template <class Scalar>
double log_likelihood(const Statistics<Scalar>& statistics, const Matrix<Scalar>& unmixing,
                      const Matrix<Scalar>& partials) {
  statistics.validate();
  const Index n = statistics.n_channels();
  require(unmixing.rows() == n && unmixing.cols() == n, "the unmixing matrix has the wrong shape");
  require(partials.rows() == n && partials.cols() <= statistics.max_order(),
          "the partial autocorrelations have the wrong shape");
  require((partials.cwiseAbs2().array() < 1).all(), "partial autocorrelations must be below 1");
  const SourceStatistics<Scalar> sources(statistics, unmixing.adjoint(), partials.cols());
  double sum = statistics.n_samples * log_abs_determinant(unmixing);
  for (Index k = 0; k < n; ++k) {
    const Vector<Scalar> own = partials.row(k);
    sum -= (energy(sources.form(k, own.size()), whitening_filter(own)) + log_determinant(own)) / 2;
  }
  return n_parts<Scalar> * sum;
}

}  // namespace jointdiag::autoregressive
