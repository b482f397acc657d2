#pragma once

#include "jointdiag/linalg/decompositions.hpp"
#include "jointdiag/separation/outputs.hpp"

// Measures of how far outputs of about unit variance depend on each other.
namespace jointdiag::separation {

/// From `power_products` over `count` samples, the correlations of the outputs' powers that their
/// covariance does not explain. They are cross-cumulants, so Gaussian noise leaves them at zero.
/// Powers that vary less than `least_variance` count as if they varied that much.
template <class Scalar>
Matrix<double> power_correlations(const Matrix<double>& sums, double count,
                                  const Matrix<Scalar>& rows, double least_variance = 0.25) {
  const Index n = rows.rows();
  require(sums.rows() == n + 1 && sums.cols() == n + 1, "sums of another size");
  const auto power = [&](Index i) { return std::max(sums(n, i) / count, 1e-30); };
  const auto covariance = [&](Index i, Index j) {
    return sums(i, j) / count / power(i) / power(j) - 1;
  };
  const auto spread = [&](Index i) {
    return std::sqrt(std::max(covariance(i, i), least_variance));
  };
  const Matrix<Scalar> overlaps = gram(rows);
  Matrix<double> correlations = Matrix<double>::Zero(n, n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < i; ++j) {
      const double explained = abs2(overlaps(i, j)) * 2 / n_parts<Scalar>;
      correlations(i, j) = correlations(j, i) =
          std::abs(covariance(i, j) - explained) / spread(i) / spread(j);
    }
  }
  return correlations;
}

/// For each pair, the squared correlations of a bounded function of one's size with the other and
/// with that function of it. It is quick, but a low value does not prove independence.
template <class Scalar>
Matrix<double> pair_dependence(const Whitened<Scalar>& samples, const Matrix<Scalar>& rows,
                               int n_threads) {
  constexpr Index parts = n_parts<Scalar>;
  const Index n = rows.rows();
  const auto bounded = [](Floats power) { return power / (Floats::all(0.5F) + power); };
  const auto add = [&](OutputTile& tile, const View<double>& sums) {
    for (Index i = 0; i < n; ++i) sums(0, i) += tile.map_power<Scalar>(i, bounded);
    tile.add_products(tile.work, tile.work, sums.block(1, 0, n, n));
    tile.add_products(tile.outputs, tile.work, sums.block(1 + n, 0, n * parts, n));
  };
  Matrix<double> means = sum_over_outputs(samples, rows, 1 + n + n * parts, n, n_threads, add);
  means /= static_cast<double>(samples.cols);
  const auto covariance = [&](Index i, Index j) {
    return means(1 + i, j) - means(0, i) * means(0, j);
  };
  // The size of a source of constant modulus holds only noise.
  const auto variance = [&](Index i) { return std::max(covariance(i, i), 0.02); };
  const auto skew = [&](Index i, Index j) {
    return means.col(j).segment(1 + n + i * parts, parts).squaredNorm() / variance(j);
  };
  Matrix<double> links = Matrix<double>::Zero(n, n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < i; ++j) {
      links(i, j) = links(j, i) =
          abs2(covariance(i, j)) / (variance(i) * variance(j)) + skew(i, j) + skew(j, i);
    }
  }
  return links;
}

namespace detail {

/// The entropy of a smoothed histogram of one output, over the plane if it is complex.
template <class Scalar>
double entropy(const Tile<float>& outputs, Index channel, Index length) {
  constexpr Index parts = n_parts<Scalar>;
  constexpr Index n_bins = parts == 2 ? 48 : 128;
  constexpr float bins_per_unit = 8;
  const auto bin = [&](Index part, Index t) {
    const float place = outputs.row(parts * channel + part)[t] * bins_per_unit + 0.5F * n_bins;
    return static_cast<Index>(place > 1 ? std::min(place, n_bins - 2.0F) : 1);
  };
  Vector<float> shares = Vector<float>::Zero(parts == 2 ? n_bins * n_bins : n_bins);
  for (Index t = 0; t < length; ++t) shares[bin(0, t) + (parts == 2 ? n_bins * bin(1, t) : 0)] += 1;
  shares /= static_cast<float>(length);
  for (Index step = 1; step < shares.size(); step *= n_bins) {
    const Vector<float> quarters = shares / 4;
    const Index rest = shares.size() - step;
    shares /= 2;
    shares.head(rest) += quarters.tail(rest);
    shares.tail(rest) += quarters.head(rest);
  }
  return -(shares.array() * (shares.array() + 1e-20F).log()).sum();
}

}  // namespace detail

/// The mutual information of the outputs in nats, but for a term that depends only on their span.
template <class Scalar>
double mutual_information(const Whitened<Scalar>& samples, const Matrix<Scalar>& rows,
                          int n_threads) {
  const Tile<float> outputs = all_outputs(samples, rows, samples.cols, n_threads);
  double total = -0.5 * n_parts<Scalar> * log_abs_determinant(gram(rows));
  for (Index i = 0; i < rows.rows(); ++i)
    total += detail::entropy<Scalar>(outputs, i, samples.cols);
  return total;
}

}  // namespace jointdiag::separation
