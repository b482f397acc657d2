#pragma once

#include "jointdiag/core/random.hpp"
#include "jointdiag/linalg/decompositions.hpp"
#include "jointdiag/separation/outputs.hpp"
#include "jointdiag/separation/steps.hpp"

// The start from higher-order statistics: a unitary fixed-point iteration on whitened samples.
namespace jointdiag::separation {

/// (m m^H)^(-1/2) m from m m^H; empty if that is singular.
template <class Scalar>
std::optional<Matrix<Scalar>> decorrelate(const Matrix<Scalar>& covariance,
                                          const Matrix<Scalar>& rows) {
  const auto [values, vectors] = hermitian_eigen(covariance);
  if (!(values[values.size() - 1] > 1e-12 * values[0])) return std::nullopt;
  Matrix<Scalar> turned = product(adjoint(vectors), rows);
  for (Index i = 0; i < turned.rows(); ++i) turned.row(i) /= std::sqrt(values[i]);
  return product(vectors, turned);
}

/// Samples with rows that whiten them. An excerpt is not white just because its signals are.
template <class Scalar>
struct WhiteSample {
  Whitened<Scalar> samples;
  Matrix<Scalar> whitener;
  Matrix<Scalar> pseudo_covariance;  ///< <z z^T> of the whitened samples.
  int n_threads;

  WhiteSample(const Whitened<Scalar>& data, const Matrix<Scalar>& rows, int threads)
      : samples(data), n_threads(threads) {
    const Index size = rows.rows() * n_parts<Scalar>;
    const auto add = [](OutputTile& tile, const View<double>& sums) {
      tile.add_products(tile.outputs, tile.outputs, sums);
    };
    Matrix<double> sums = sum_over_outputs(samples, rows, size, size, n_threads, add);
    mirror_lower(sums);
    const Matrix<Scalar> identity = Matrix<Scalar>::Identity(rows.rows(), rows.rows());
    const Matrix<Scalar> root = decorrelate(mean(view(sums)), identity).value_or(identity);
    whitener = product(root, rows);
    for (Index j = 1; j < size && is_complex<Scalar>; j += 2) sums.col(j) *= -1;
    pseudo_covariance = product(product(root, mean(view(sums))), root.transpose());
  }

  Index size() const { return whitener.rows(); }
  int usual_iterations() const { return static_cast<int>(8 + std::sqrt(size())); }
  /// The iterations that mixtures may take to stand out of the sampling error, which hides them
  /// unless there are many more than n^2 samples.
  int patience() const {
    const auto n = static_cast<double>(size());
    return static_cast<int>(std::min(4 + 2 * n * n * n * weight(), 200.0));
  }
  double weight() const { return 1 / static_cast<double>(samples.cols); }
  Matrix<Scalar> mean(const View<double>& sums) const {
    return channel_products<Scalar>(sums.read_only(), weight());
  }
  /// <(a z) (b z)^T>.
  Matrix<Scalar> pseudo_products(const Matrix<Scalar>& a, const Matrix<Scalar>& b) const {
    return product(product(a, pseudo_covariance), b.transpose());
  }
};

/// The function g(y) of the fixed-point iteration.
enum class Contrast {
  kurtosis,  ///< y |y|^2: it has no false optimum, but is blind to a source of zero kurtosis.
  soft,      ///< y / sqrt(1 + |y|^2).
  skew,      ///< sqrt(1 + |y|^2), which an iteration may join to one of the others.
};

/// The variance of the contrast of one Gaussian sample.
template <class Scalar>
double gaussian_variance(Contrast contrast) {
  if (contrast == Contrast::kurtosis) return is_complex<Scalar> ? 4 : 24;
  if (contrast == Contrast::skew) return is_complex<Scalar> ? 0.2 : 0.51;
  return is_complex<Scalar> ? 0.04 : 0.11;
}

template <class Scalar>
struct Rotation {
  Matrix<Scalar> matrix;
  bool converged = false;
  bool is_clear = false;  ///< Whether it converged and the contrast stands out in every output.
};

namespace detail {

/// <g(y) y^H> less its Gaussian value: the next rows, in the coordinates of the outputs.
template <class Scalar>
Matrix<Scalar> fixed_point_rows(const WhiteSample<Scalar>& white, const Matrix<Scalar>& rotation,
                                Contrast contrast) {
  using L = Lanes<Scalar>;
  const Index n = white.size();
  const Index size = n * L::parts;
  const auto add = [&](OutputTile& tile, const View<double>& sums) {
    for (Index i = 0; i < n; ++i) {
      L slope = L::all(0);
      L pseudo_slope = L::all(0);
      for (Index t = 0; t < tile.count; t += Floats::width) {
        const L y = L::load(tile.outputs, i, t);
        const Floats power = y.power();
        Floats weight = power;
        Floats derivative = Floats::all(1);
        if (contrast != Contrast::kurtosis) {
          weight = rsqrt(Floats::all(1) + power) * lanes_in_use(t, tile.count);
          derivative = Floats::all(-0.5F) * weight * weight * weight;
        }
        if (contrast == Contrast::skew) {
          const Floats gaussian_mean = Floats::all(is_complex<Scalar> ? 1.3787F : 1.3545F);
          L{multiply_add(power, weight, weight - gaussian_mean), Floats::zero()}.store(tile.work, i,
                                                                                       t);
          const L half = y * (weight * Floats::all(0.5F));
          slope += half.conjugate();
          pseudo_slope += half;
          continue;
        }
        (y * weight).store(tile.work, i, t);
        slope.re += multiply_add(power, derivative, weight);
        pseudo_slope += y * y * derivative;
      }
      for (const auto& [col, sum] :
           {std::pair(size, slope.sum()), std::pair(size + 2, pseudo_slope.sum())}) {
        sums(i, col) += std::real(sum);
        sums(i, col + 1) += std::imag(sum);
      }
    }
    tile.add_products(tile.work, tile.outputs, sums.block(0, 0, size, size));
  };
  const Matrix<Scalar> unmixing = product(rotation, white.whitener);
  Matrix<double> sums =
      sum_over_outputs(white.samples, unmixing, size, size + 4, white.n_threads, add);
  Matrix<Scalar> rows = white.mean(view(sums).block(0, 0, size, size));
  const Matrix<Scalar> pseudo = white.pseudo_products(rotation, rotation);
  for (Index i = 0; i < n; ++i) {
    const auto mean = [&](Index col) {
      return white.weight() * make_scalar<Scalar>(sums(i, col), sums(i, col + 1));
    };
    for (Index j = 0; j < n; ++j) rows(i, j) -= mean(size + 2) * conjugate(pseudo(i, j));
    rows(i, i) -= mean(size);
  }
  return rows;
}

/// Adds the skewness to the rows of a contrast, each weighted by how clearly it shows in the
/// output.
template <class Scalar>
void join_skew(const WhiteSample<Scalar>& white, const Matrix<Scalar>& rotation, Contrast contrast,
               Matrix<Scalar>& rows) {
  Matrix<Scalar> skew = fixed_point_rows(white, rotation, Contrast::skew);
  skew *=
      std::sqrt(gaussian_variance<Scalar>(contrast) / gaussian_variance<Scalar>(Contrast::skew));
  for (Index i = 0; i < rows.rows(); ++i) {
    const double size = std::sqrt(abs2(rows(i, i)) + abs2(skew(i, i)) + 1e-300);
    const Scalar own = conjugate(rows(i, i)) / size;
    const Scalar other = conjugate(skew(i, i)) / size;
    for (Index j = 0; j < rows.cols(); ++j) rows(i, j) = own * rows(i, j) + other * skew(i, j);
  }
}

}  // namespace detail

/// Iterates until no row turns by more than `tolerance`, measured as 1 - cos.
template <class Scalar>
Rotation<Scalar> fixed_point(const WhiteSample<Scalar>& white, Matrix<Scalar> start,
                             Contrast contrast, double tolerance, int max_iterations,
                             bool with_skew = false) {
  Rotation<Scalar> result{std::move(start), false, false};
  const double chance = 9 * gaussian_variance<Scalar>(contrast) * white.weight();
  for (int iteration = 0; iteration < max_iterations && !result.converged; ++iteration) {
    Matrix<Scalar> rows = detail::fixed_point_rows(white, result.matrix, contrast);
    if (with_skew) detail::join_skew(white, result.matrix, contrast, rows);
    const Vector<double> strengths = rows.diagonal().cwiseAbs2();
    for (Index i = 0; i < rows.rows(); ++i) {
      rows.row(i) /= std::max(1.0, rows.row(i).norm());  // Heavy tails must not drown the rest.
    }
    const auto step = decorrelate(gram(rows), rows);
    if (!step) break;
    result.matrix = product(*step, result.matrix);
    result.converged = true;
    for (Index i = 0; i < rows.rows(); ++i) {
      // Gaussian outputs wander for ever, but so at first do mixtures of many sources.
      const bool is_gaussian = iteration >= white.patience() && strengths[i] < chance;
      if (abs2((*step)(i, i)) < abs2(1 - tolerance) && !is_gaussian) result.converged = false;
    }
    result.is_clear = result.converged && strengths.minCoeff() > 7 * chance;
  }
  return result;
}

/// The cumulants cum(y_i, y_i*, y_j, y_j*) of unitary outputs; the diagonal holds their kurtoses.
template <class Scalar>
Matrix<double> pair_cumulants(const WhiteSample<Scalar>& white, const Matrix<Scalar>& rotation) {
  const Index n = white.size();
  const Matrix<double> sums =
      power_products(white.samples, product(rotation, white.whitener), white.n_threads);
  const Matrix<Scalar> pseudo = white.pseudo_products(rotation, rotation);
  Matrix<double> cumulants(n, n);
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < n; ++i)
      cumulants(i, j) = white.weight() * sums(i, j) - abs2(pseudo(i, j)) - (i == j ? 2 : 1);
  }
  return cumulants;
}

/// Whether two outputs are even mixtures of two sources. The iteration is slow there too.
inline bool is_saddle(const Matrix<double>& cumulants, double weight) {
  for (Index i = 0; i < cumulants.rows(); ++i) {
    for (Index j = 0; j < i; ++j) {
      const double first = cumulants(i, i);
      const double second = cumulants(j, j);
      const double error = std::sqrt(weight * std::abs((first + 2) * (second + 2)));
      const double least = std::min(std::abs(first), std::abs(second));
      if (std::abs(cumulants(i, j)) > std::max(0.4 * least, 3 * error)) return true;
    }
  }
  return false;
}

/// The start for any sources.
template <class Scalar>
Rotation<Scalar> kurtosis_start(const WhiteSample<Scalar>& white) {
  const int max_iterations = white.usual_iterations();
  Random random;  // Principal directions would be a saddle point for symmetric arrays of sensors.
  auto result = fixed_point(white, random_rotation<Scalar>(white.size(), random),
                            Contrast::kurtosis, 5e-3, max_iterations);
  if (result.converged && is_saddle(pair_cumulants(white, result.matrix), white.weight())) {
    // Each iteration triples the distance from a saddle.
    result = fixed_point(white, result.matrix, Contrast::kurtosis, 0, 5);
    result = fixed_point(white, result.matrix, Contrast::kurtosis, 1e-3, max_iterations);
  }
  return result;
}

}  // namespace jointdiag::separation
