#pragma once

#include "jointdiag/separation/tiles.hpp"

// The passes that read signals as they were recorded. They work in double precision.
namespace jointdiag::separation {

/// Writes `weight` times the products of the channels, row by row, from those of their parts.
template <class Scalar>
void store_channel_products(const Matrix<double>& products, double weight, Scalar* to) {
  const Index n = products.rows() / n_parts<Scalar>;
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) *to++ = weight * channel_product<Scalar>(products, i, j);
  }
}

/// For each part of each channel, a row of the sums of x and |x|, both times `factor`.
template <class Scalar>
Matrix<double> totals(const Samples<Scalar>& samples, double factor, int n_threads) {
  using P = Pack<double>;
  const Index rows = samples.rows * n_parts<Scalar>;
  return Stripes(samples.cols, tile_length, 16 * rows).sum(n_threads, [&](Index first, Index end) {
    Matrix<double> sums = Matrix<double>::Zero(rows, 2);
    Tile<double> tile(rows);
    for_each_tile(samples, first, end, tile_length, [&](const Samples<Scalar>& part, Index) {
      load(part, tile);
      for (Index i = 0; i < rows; ++i) {
        P sum = P::zero();
        P size = P::zero();
        for (Index t = 0; t < part.cols; t += P::width) {
          const P x = P::load(tile.row(i) + t) * P::all(factor);
          sum += x;
          size += abs(x);
        }
        sums(i, 0) += sum.sum();
        sums(i, 1) += size.sum();
      }
    });
    return sums;
  });
}

/// The sum of x x^H over the centred samples.
template <class Scalar>
Matrix<Double<Scalar>> scatter(const Samples<Scalar>& samples,
                               const Centring<Double<Scalar>>& centring, int n_threads) {
  const Index rows = samples.rows * n_parts<Scalar>;
  const Stripes stripes(samples.cols, tile_length, rows * (rows + 16));
  Matrix<double> total = stripes.sum(n_threads, [&](Index first, Index end) {
    Matrix<double> sums = Matrix<double>::Zero(rows, rows);
    Tile<double> tile(rows);
    for_each_tile(samples, first, end, tile_length, [&](const Samples<Scalar>& part, Index) {
      load(part, centring, tile);
      multiply_lower(tile.head(part.cols), tile.head(part.cols).transpose(), sums, Update::add);
    });
    return sums;
  });
  mirror_lower(total);
  return channel_products<Double<Scalar>>(view(total).read_only());
}

/// For each lag, the sum of x(t + lag) x(t)^H over t < `n_own`, as row-major matrices end to end.
/// Samples past the end count as zero.
template <class Scalar>
void lagged_sums(const Samples<Scalar>& samples, const Centring<Double<Scalar>>& centring,
                 const std::vector<Index>& lags, Index n_own, Double<Scalar>* results,
                 int n_threads) {
  constexpr Index reach = 64;  // Lags this close to each other share one load.
  const Index n = samples.rows;
  const Index rows = n * n_parts<Scalar>;
  const auto n_lags = static_cast<Index>(lags.size());
  const double work = static_cast<double>(n_own * n_lags) * static_cast<double>(rows * rows);
  const Index n_shares = std::min<Index>(threads_for(work, n_threads), n_lags);
  parallel_for(n_shares, n_threads, [&](Index share, int) {
    const Index first = share * n_lags / n_shares;
    std::vector sums((share + 1) * n_lags / n_shares - first,
                     Matrix<double>::Zero(rows, rows).eval());
    Tile<double> own(rows);
    Tile<double> later(rows, tile_length + reach);
    for_each_tile(samples, 0, n_own, tile_length, [&](const Samples<Scalar>& part, Index start) {
      load(part, centring, own);
      Index loaded = samples.cols;
      for (std::size_t k = 0; k < sums.size(); ++k) {
        const Index from = start + lags[first + k];
        const Index left = samples.cols - from;
        if (left <= 0) continue;
        if (from < loaded || from > loaded + reach) {
          loaded = from;
          load(samples.block(0, from, n, std::min(left, tile_length + reach)), centring, later);
        }
        const Index count = std::min(left, part.cols);
        multiply(later.head(count + reach).block(0, from - loaded, rows, count),
                 own.head(count).transpose(), sums[k], Update::add);
      }
    });
    for (std::size_t k = 0; k < sums.size(); ++k) {
      store_channel_products(sums[k], 1, results + (first + k) * n * n);
    }
  });
}

/// The covariance of each run of `length` centred samples, as row-major matrices end to end.
template <class Scalar>
void segment_covariances(const Samples<Scalar>& samples, const Centring<Double<Scalar>>& centring,
                         Index length, Double<Scalar>* covariances, int n_threads) {
  const Index n = samples.rows;
  const Index rows = n * n_parts<Scalar>;
  const double weight = 1 / static_cast<double>(length);
  const Stripes stripes(samples.cols / length, 1, length * rows * (rows + 16));
  stripes.run(n_threads, [&](Index first, Index end) {
    Matrix<double> sums(rows, rows);
    Tile<double> tile(rows);
    for (Index k = first; k < end; ++k) {
      sums.setZero();
      const auto add = [&](const Samples<Scalar>& part, Index) {
        load(part, centring, tile);
        const auto padded = tile.head(Pack<double>::padded(part.cols));
        multiply_lower(padded, padded.transpose(), sums, Update::add);
      };
      for_each_tile(samples, k * length, (k + 1) * length, tile_length, add);
      mirror_lower(sums);
      store_channel_products(sums, weight, covariances + k * n * n);
    }
  });
}

/// Writes `matrix` times the centred samples into `outputs`, whose rows are contiguous.
template <class Scalar, class Output>
void transform(const Samples<Scalar>& samples, const Centring<Double<Scalar>>& centring,
               const Matrix<Double<Scalar>>& matrix, const View<Output>& outputs, int n_threads) {
  constexpr Index parts = n_parts<Scalar>;
  const Matrix<double> form = real_form<double>(matrix);
  const Stripes stripes(samples.cols, tile_length, (form.rows() + 16) * form.cols());
  stripes.run(n_threads, [&](Index first, Index end) {
    Tile<double> tile(form.cols());
    Tile<double> result(form.rows());
    for_each_tile(samples, first, end, tile_length, [&](const Samples<Scalar>& part, Index start) {
      load(part, centring, tile);
      if constexpr (std::is_same_v<Output, double>) {
        const auto target = outputs.block(0, start, outputs.rows, part.cols);
        // Writing to more rows side by side is slower than a copy.
        if (target.rows <= 16) return multiply(form, tile.head(part.cols), target);
      }
      const Index padded = Pack<double>::padded(part.cols);
      multiply(form, tile.head(padded), result.head(padded));
      for (Index i = 0; i < outputs.rows; ++i) {
        auto* EIGEN_RESTRICT to = reinterpret_cast<Real<Output>*>(&outputs(i, start));
        const double* real = result.row(parts * i);
        const double* imaginary = result.row(parts * i + parts - 1);
        for (Index t = 0; t < part.cols; ++t) {
          to[parts * t] = static_cast<Real<Output>>(real[t]);
          if constexpr (parts == 2) to[2 * t + 1] = static_cast<Real<Output>>(imaginary[t]);
        }
      }
    });
  });
}

}  // namespace jointdiag::separation
