#pragma once

#include "jointdiag/linalg/decompositions.hpp"
#include "jointdiag/separation/gaussianity.hpp"
#include "jointdiag/separation/score.hpp"

// The score nearest to the true one in mean square solves <F F^T> weights = <F'>, by Stein's
// identity, and so needs no estimate of the density.
namespace jointdiag::separation {

/// The fit acts as if the outputs held noise of this variance. Without it, noise-free symbols
/// would have unbounded information.
constexpr double least_noise = 1e-12;

namespace detail {

/// Weiszfeld's iteration. The baseline of pulses of one sign lies here, well away from their mean.
template <class Scalar>
Point median(const Tile<float>& outputs, Index channel, Index length) {
  using L = Lanes<Scalar>;
  Scalar centre = 0;
  for (int round = 0; round < 3; ++round) {
    L sum = L::all(0);
    Floats total = Floats::zero();
    for (Index t = 0; t < length; t += Floats::width) {
      const L y = L::load(outputs, channel, t);
      const Floats weight = rsqrt((y - L::all(centre)).power() + Floats::all(1e-4F));
      sum += y * weight;
      total += weight;
    }
    centre = sum.sum() / static_cast<double>(total.sum());
  }
  return Point(centre);
}

/// Turns the output in place, and chooses its features.
template <class Scalar>
Score choose_features(Tile<float>& outputs, Index channel, Index length, bool with_alphabets) {
  using L = Lanes<Scalar>;
  const auto each = [&](const auto& body) {
    for (Index t = 0; t < length; t += Floats::width) body(L::load(outputs, channel, t), t);
  };
  Score score;
  if constexpr (is_complex<Scalar>) {
    L squares = L::all(0);
    each([&](L y, Index) { squares += y * y; });
    score.turn = Point(std::polar(1.0, -std::arg(squares.sum()) / 2));
    each([&](L y, Index t) { (y * L::all(score.turn)).store(outputs, channel, t); });
    // A real source leaves this part empty. It gets the least noise in earnest, or the fit would
    // buy steepness across it for nothing, with features that do harm along the other part.
    const auto dither = static_cast<float>(std::sqrt(least_noise));
    float* weaker = outputs.row(2 * channel + 1);
    for (Index t = 0; t < length; ++t) weaker[t] += t % 2 == 0 ? dither : -dither;
  }
  L second = L::all(0), fourth = second, eighth = second;
  Floats powers = Floats::zero(), squared_powers = powers, peak = powers;
  each([&](L y, Index) {
    const L square = y * y;
    const L quartic = square * square;
    second += square;
    fourth += quartic;
    eighth += quartic * quartic;
    powers += y.power();
    squared_powers += square.power();
    peak = max(peak, y.power());
  });

  const double total = std::max<double>(powers.sum(), 1e-30);
  const double kurtosis =
      (static_cast<double>(length) * squared_powers.sum() - abs2(second.sum())) / (total * total) -
      2;
  // Still rarer pulses hardly move the mean, and centring them exactly would upset the fit.
  if (kurtosis > 4 && kurtosis < 30) score.centre = median<Scalar>(outputs, channel, length);
  Floats sizes = Floats::zero();
  each([&, centre = L::all(score.centre)](L y, Index) { sizes += sqrt((y - centre).power()); });
  const float width = sizes.sum() / static_cast<float>(length);
  score.inverse_width = 1 / std::max(width * width, 1e-10F);
  if (kurtosis < -0.5 / L::parts && peak.largest() > 0) {
    score.power_limit = std::min(peak.largest(), 20.0F);
    score.quartic = Point(std::polar(1.0, std::arg(fourth.sum())));
    const std::array<double, 3> phases{0, std::arg(fourth.sum()), std::arg(eighth.sum())};
    if (with_alphabets) recognise<Scalar>(score.symbols, outputs, channel, length, phases);
  }
  return score;
}

/// The mean products of the features' real parts, of their imaginary parts if they are complex,
/// and last of their derivatives.
template <class Scalar>
std::vector<Matrix<double>> feature_products(const Score score, const Tile<float>& outputs,
                                             Index channel, Index length) {
  using L = Lanes<Scalar>;
  constexpr Index stretch = 256;
  const Alphabet& alphabet = alphabet_of(score);
  Index m = 0;
  for_each_feature(score, alphabet, L::all(0), [&](L, Floats) { ++m; });
  Tile<float> tile(m * (L::parts + 1), stretch);
  const Index row_step = tile.head(0).row_stride;
  const Index plane_step = m * row_step;
  Matrix<float> products(m, m);
  std::vector<Matrix<double>> sums(L::parts + 1, Matrix<double>::Zero(m, m));
  for (Index first = 0; first < length; first += stretch) {
    const Index count = std::min(stretch, length - first);
    for (Index t = 0; t < count; t += Floats::width) {
      float* to = tile.row(0) + t;
      for_each_feature(score, alphabet, L::load(outputs, channel, first + t),
                       [&](L feature, Floats slope) {
                         feature.re.store(to);
                         if constexpr (is_complex<Scalar>) feature.im.store(to + plane_step);
                         slope.store(to + L::parts * plane_step);
                         to += row_step;
                       });
    }
    for (Index plane = 0; plane <= L::parts; ++plane) {
      const auto rows = tile.head(count).block(plane * m, 0, m, count);
      products.setZero();
      multiply_lower(rows, rows.transpose(), products, Update::add);
      sums[plane] += products.cast<double>();
    }
  }
  for (auto& sum : sums) {
    mirror_lower(sum);
    sum /= static_cast<double>(length);
  }
  return sums;
}

/// The relative ridge that covers the rounding of the products with room to spare. Where an output
/// repeats one value, as a sparse source does, the errors add up instead of averaging out.
inline double covering_ridge(const Matrix<double>& products, Index n_linear) {
  double ridge = 2e-6;
  for (int round = 0; round < 6; ++round, ridge *= 4) {
    Matrix<double> trial = products;
    trial.diagonal().tail(trial.rows() - n_linear) *= 1 + ridge / 4;
    if (cholesky(trial)) break;
  }
  return ridge;
}

/// Solves with a unit diagonal, since the features differ in size by many orders.
inline Matrix<double> solve_scaled(Matrix<double> system, Matrix<double> right) {
  const Index m = system.rows();
  Vector<double> scale(m);
  for (Index i = 0; i < m; ++i) scale[i] = 1 / std::sqrt(system(i, i) + 1e-100);
  for (Index j = 0; j < m; ++j) {
    for (Index i = 0; i < m; ++i) system(i, j) *= scale[i] * scale[j];
    system(j, j) = 1 + 1e-12;
    right(j) *= scale[j];
  }
  right = solve(system, right);
  for (Index i = 0; i < m; ++i) right(i) *= scale[i];
  return right;
}

}  // namespace detail

/// Fits the score of one output of about unit variance. `length` is a multiple of 16.
template <class Scalar>
Score fit_score(Tile<float>& outputs, Index channel, Index length, bool with_alphabets) {
  constexpr int parts = n_parts<Scalar>;
  constexpr int n_linear = n_linear_features<Scalar>;
  Score score = detail::choose_features<Scalar>(outputs, channel, length, with_alphabets);
  auto products = detail::feature_products<Scalar>(score, outputs, channel, length);
  const Matrix<double>& slopes = products[parts];
  const Index m = slopes.rows();
  const Matrix<double> mean_slopes = slopes.col(parts) * parts;  // That feature's is 1 / parts.

  products[0](parts, parts) += least_noise;
  for (Index k = n_linear; k < m; ++k) products[0](k, k) += least_noise * slopes(k, k);
  Matrix<double> system = Matrix<double>::Zero(m, m);
  for (int part = 0; part < parts; ++part) {
    score.power[part] = products[part](parts + part, parts + part);
    system += products[part];
  }
  const double ridge = detail::covering_ridge(system, n_linear);
  for (int part = 0; part < parts; ++part) {
    products[part].diagonal().tail(m - n_linear) *= 1 + ridge;
  }
  system.diagonal().tail(m - n_linear) *= 1 + ridge;
  // A penalty on roughness picks the shape. Refitting its size and the linear part without the
  // penalty restores <psi y*> = 1 and <psi'> = <|psi|^2>.
  const double penalty = 2.0 * parts / static_cast<double>(length);
  const Matrix<double> shape =
      detail::solve_scaled(system + penalty * (slopes - gram(mean_slopes)), mean_slopes);
  Matrix<double> basis = Matrix<double>::Identity(m, n_linear + 1);
  for (Index k = n_linear; k < m; ++k) basis(k, n_linear) = shape(k);
  const Matrix<double> weights =
      product(basis, detail::solve_scaled(product(basis.transpose(), product(system, basis)),
                                          product(basis.transpose(), mean_slopes)));
  for (Index k = 0; k < m; ++k) score.weights[k] = static_cast<float>(weights(k));
  for (int part = 0; part < parts; ++part) {
    const double power = product(weights.transpose(), product(products[part], weights))(0);
    score.information[part] = std::max(power, 1e-6);
  }
  // The information overstates a weak departure from the Gaussian, but not a strong one.
  const double excess = total(score.information) * total(score.power) - 1;
  score.non_gaussianity = excess * static_cast<double>(length);
  if (excess < 0.5 || score.non_gaussianity < 30 * gaussian_limit || length < 500) {
    score.non_gaussianity = non_gaussianity<Scalar>(outputs, channel, length);
  }
  return score;
}

/// The scores of the outputs of `unmixing` on `samples`.
template <class Scalar>
std::vector<Score> fit_scores(const Whitened<Scalar>& samples, const Matrix<Scalar>& unmixing,
                              bool with_alphabets, int n_threads) {
  require(samples.cols > 0 && unmixing.cols() == samples.rows, "the samples do not fit the matrix");
  const Index length = (samples.cols + 15) / 16 * 16;
  Tile<float> outputs = all_outputs(samples, unmixing, length, n_threads);
  std::vector<Score> scores(unmixing.rows());
  const int used = threads_for(100.0 * static_cast<double>(length * unmixing.rows()), n_threads);
  parallel_for(unmixing.rows(), used, [&](Index i, int) {
    scores[i] = fit_score<Scalar>(outputs, i, length, with_alphabets);
  });
  return scores;
}

}  // namespace jointdiag::separation
