#pragma once

#include "jointdiag/separation/lanes.hpp"

// Passes over whitened signals. These have unit scale, so tiles are in single precision, and only
// the sums of whole tiles are added in double.
namespace jointdiag::separation {

template <class Scalar>
using Whitened = Samples<Single<Scalar>>;

/// One tile of a pass.
struct OutputTile {
  Tile<float> inputs;
  Tile<float> outputs;  ///< The unmixing matrix times the inputs; zero past `count`.
  Tile<float> work;     ///< For a function of the outputs.
  Matrix<float> products;
  Index count = 0;

  OutputTile(Index n_inputs, Index n_outputs)
      : inputs(n_inputs), outputs(n_outputs), work(n_outputs) {}

  template <class Scalar>
  void fill(const Matrix<float>& form, const Samples<Scalar>& samples) {
    count = samples.cols;
    load(samples, inputs);
    multiply(form, inputs.head(padded()), outputs.head(padded()));
  }

  Index padded() const { return Floats::padded(count); }

  /// Writes a function of output i's power into `work`, and returns its sum. It keeps zero at zero.
  template <class Scalar, class Function>
  float map_power(Index i, const Function& function) {
    Floats total = Floats::zero();
    for (Index t = 0; t < count; t += Floats::width) {
      const Floats value = function(Lanes<Scalar>::load(outputs, i, t).power());
      value.store(work.row(i) + t);
      total += value;
    }
    return total.sum();
  }

  /// Adds the products of the leading rows of two tiles to `sums`, and leaves them in `products`.
  /// Of a tile with itself, only the lower triangle is right.
  void add_products(Tile<float>& left, Tile<float>& right, const View<double>& sums) {
    const auto rows = left.head(padded()).block(0, 0, sums.rows, padded());
    const auto cols = right.head(padded()).block(0, 0, sums.cols, padded()).transpose();
    products.setZero(sums.rows, sums.cols);
    if (&left == &right) {
      multiply_lower(rows, cols, products, Update::add);
    } else {
      multiply(rows, cols, products, Update::add);
    }
    for (Index j = 0; j < sums.cols; ++j) {
      double* column = &sums(0, j);
      for (Index i = 0; i < sums.rows; ++i) column[i] += products(i, j);
    }
  }
};

/// The total of what `body(tile, sums)` adds to a matrix of zeros, over all tiles.
template <class Scalar, class Body>
Matrix<double> sum_over_outputs(const Whitened<Scalar>& samples, const Matrix<Scalar>& unmixing,
                                Index n_rows, Index n_cols, int n_threads, const Body& body,
                                Index length = tile_length) {
  require(unmixing.cols() == samples.rows, "the matrix needs a column for each channel");
  const Matrix<float> form = real_form<float>(unmixing);
  const Stripes stripes(samples.cols, length, form.rows() * (form.cols() + 16));
  return stripes.sum(n_threads, [&](Index first, Index end) {
    Matrix<double> sums = Matrix<double>::Zero(n_rows, n_cols);
    OutputTile tile(form.cols(), form.rows());
    for_each_tile(samples, first, end, length, [&](const Whitened<Scalar>& part, Index) {
      tile.fill(form, part);
      body(tile, view(sums));
    });
    return sums;
  });
}

/// The outputs whole, the first ones repeated to fill `length` samples.
template <class Scalar>
Tile<float> all_outputs(const Whitened<Scalar>& samples, const Matrix<Scalar>& unmixing,
                        Index length, int n_threads) {
  const Matrix<float> form = real_form<float>(unmixing);
  Tile<float> outputs(form.rows(), length);
  Stripes(samples.cols, tile_length, form.size()).run(n_threads, [&](Index first, Index end) {
    Tile<float> inputs(form.cols());
    const auto project = [&](const Whitened<Scalar>& part, Index start) {
      load(part, inputs);
      multiply(form, inputs.head(part.cols),
               outputs.head(length).block(0, start, form.rows(), part.cols));
    };
    for_each_tile(samples, first, end, tile_length, project);
  });
  for (Index i = 0; i < form.rows(); ++i) {
    for (Index t = samples.cols; t < length; ++t)
      outputs.row(i)[t] = outputs.row(i)[t - samples.cols];
  }
  return outputs;
}

/// The sums of |y_i|^2 |y_j|^2, which show outputs that depend on each other, and in a last row
/// those of |y_j|^2.
template <class Scalar>
Matrix<double> power_products(const Whitened<Scalar>& samples, const Matrix<Scalar>& unmixing,
                              int n_threads) {
  const Index n = unmixing.rows();
  const auto same = [](Floats power) { return power; };
  const auto add = [&](OutputTile& tile, const View<double>& sums) {
    for (Index i = 0; i < n; ++i) sums(n, i) += tile.map_power<Scalar>(i, same);
    tile.add_products(tile.work, tile.work, sums.block(0, 0, n, n));
  };
  Matrix<double> sums = sum_over_outputs(samples, unmixing, n + 1, n + 1, n_threads, add);
  mirror_lower(sums);
  return sums;
}

}  // namespace jointdiag::separation
