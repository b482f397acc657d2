#pragma once

#include "jointdiag/autoregressive/model.hpp"
#include "jointdiag/linalg/decompositions.hpp"
#include "jointdiag/linalg/polynomial.hpp"

namespace jointdiag::autoregressive {

/// The z in (-1, 1) with the lowest q2 z^2 + 2 q1 z - j log(1 - z^2).
inline double best_partial(double q1, double q2, double j) {
  constexpr double limit = 1 - noise_floor<double>;
  const Polynomial<3> stationary{-q1, -q2 - j, q1, q2};
  if (std::abs(q2) <= 1e-3 * (std::abs(q1) + j)) {  // Too near a quadratic for the closed form.
    return std::clamp(bracketed_root(stationary, -1, 1), -limit, limit);
  }
  // The form of a short record need not be positive, and then there can be two minima.
  const auto cost = [&](double z) { return z * (q2 * z + 2 * q1) - j * std::log1p(-z * z); };
  double best = 0;
  for (const double root : real_roots(stationary)) {
    const double z = std::clamp(root, -limit, limit);
    if (cost(z) < cost(best)) best = z;
  }
  return best;
}

/// A source's model, with the scale of the source chosen to suit it.
template <class Scalar>
struct Model {
  Vector<Scalar> partials;
  Vector<Scalar> taps;
  double variance = 1;  ///< Of the innovations.
  double cost = 0;      ///< T log(variance) + the log-determinant: lower is more likely.
  double rounding = 0;  ///< The uncertainty of the cost, large for a predictable source.

  Model() = default;
  Model(Vector<Scalar> values, const Matrix<Scalar>& form, double n_samples)
      : partials(std::move(values)), taps(whitening_filter(partials)) {
    const double error = epsilon<Scalar> * taps.squaredNorm() * std::real(form(0, 0));
    const double total = std::max(energy(form, taps), error);
    variance = total / n_samples;
    cost = n_samples * std::log(variance) + log_determinant(partials);
    rounding = 4 * (n_samples * error / total + epsilon<Scalar> * std::abs(cost));
  }

  Index order() const { return partials.size(); }
};

namespace detail {

/// The change of the filter per unit move of partial j in a direction. The filter is affine in
/// the real and imaginary parts of each partial, so this holds for moves of any size.
template <class Scalar>
Vector<Scalar> filter_slope(const Vector<Scalar>& partials, Index j, Scalar direction) {
  const Vector<Scalar> below = whitening_filter<Scalar>(partials.head(j - 1));
  Vector<Scalar> slope = Vector<Scalar>::Zero(partials.size() + 1);
  for (Index i = 0; i < j; ++i) slope(j - i) = -direction * conjugate(below(i));
  for (Index order = j + 1; order <= partials.size(); ++order) {
    step_up(slope, order, partials(order - 1));
  }
  return slope;
}

/// All slopes at once: a row per real parameter and a column per tap.
template <class Scalar>
Matrix<Scalar> filter_jacobian(const Vector<Scalar>& partials) {
  constexpr Index parts = n_parts<Scalar>;
  const Index order = partials.size();
  Matrix<Scalar> slopes = Matrix<Scalar>::Zero(parts * order, order + 1);
  Vector<Scalar> taps = Vector<Scalar>::Unit(order + 1, 0);
  for (Index j = 1; j <= order; ++j) {
    const Scalar partial = partials(j - 1);
    const Index row = parts * (j - 1);
    for (Index i = 1; 2 * i <= j; ++i) {
      Scalar* low = &slopes(0, i);
      Scalar* high = &slopes(0, j - i);
      for (Index r = 0; r < row; ++r) reflect(low[r], high[r], partial);
    }
    for (Index i = 0; i < j; ++i) {
      slopes(row, j - i) = -conjugate(taps(i));
      if constexpr (is_complex<Scalar>) slopes(row + 1, j - i) = Scalar(0, -1) * conjugate(taps(i));
    }
    step_up(taps, j, partial);
  }
  return slopes;
}

}  // namespace detail

/// The paper's step: the exact minimum over each partial in turn. A complex one moves along its
/// radius and then across it, which works however near the unit circle it is.
template <class Scalar>
Vector<Scalar> sweep_partials(const Model<Scalar>& model, const Matrix<Scalar>& form) {
  using T = Real<Scalar>;
  Vector<Scalar> partials = model.partials;
  Vector<Scalar> taps = model.taps;
  for (Index j = 1; j <= model.order(); ++j) {
    check_interrupt();
    Scalar& partial = partials(j - 1);
    Scalar direction = partial == Scalar(0) ? Scalar(1) : partial / std::abs(partial);
    for (int part = 0; part < n_parts<Scalar>; ++part, direction *= make_scalar<Scalar>(0, 1)) {
      const Vector<Scalar> slope = detail::filter_slope(partials, j, direction);
      const Vector<Scalar> image = times(form, slope);
      const Scalar local = partial * conjugate(direction);
      const double along = std::real(local);
      const double chord = std::sqrt(1 - static_cast<double>(abs2(std::imag(local))));
      const double q2 = std::real(image.dot(slope)) / model.variance;
      const double q1 = std::real(image.dot(taps)) / model.variance - along * q2;
      const double z = best_partial(q1 * chord, q2 * chord * chord, static_cast<double>(j));
      const auto move = static_cast<T>(z * chord - along);
      partial = inside_unit_circle(partial + move * direction);
      taps += move * slope;
    }
  }
  return partials;
}

template <class Scalar>
struct NewtonStep {
  Vector<Scalar> change;
  double predicted_gain;  ///< In the cost.
};

/// The Gauss-Newton step on all partials together.
template <class Scalar>
NewtonStep<Scalar> gauss_newton(const Model<Scalar>& model, const Matrix<Scalar>& form) {
  using T = Real<Scalar>;
  constexpr Index parts = n_parts<Scalar>;
  const Matrix<Scalar> slopes = detail::filter_jacobian(model.partials);
  const Matrix<Scalar> images = product(view(slopes).conjugate(), form);
  Matrix<T> hessian = product(images, slopes.transpose()).real();
  Matrix<T> gradient = times(images, model.taps).real();
  const auto* values = reinterpret_cast<const T*>(model.partials.data());
  for (Index i = 0; i < hessian.rows(); ++i) {
    const Index j = i / parts;
    const T gap = 1 - abs2(model.partials(j));
    const T barrier = static_cast<T>(model.variance * static_cast<double>(j + 1)) / gap;
    gradient(i) += barrier * values[i];
    hessian(i, i) += barrier;
    for (Index other = j * parts; other < (j + 1) * parts; ++other) {
      hessian(i, other) += 2 * barrier * values[i] * values[other] / gap;
    }
  }
  const Matrix<T> step = solve(hessian, gradient);
  Vector<Scalar> change(model.order());
  for (Index j = 0; j < model.order(); ++j) {
    change(j) = -make_scalar<Scalar>(step(parts * j), step(parts * j + parts - 1));
  }
  return {change, step.col(0).dot(gradient.col(0)) / model.variance};
}

/// Raises the likelihood of one source. A Gauss-Newton step that gains what it predicts is
/// enough; otherwise it alternates with the sweep. Gains within rounding are left, so that the
/// model comes to rest.
template <class Scalar>
void improve(Model<Scalar>& model, const Matrix<Scalar>& form, double n_samples, bool use_newton) {
  constexpr int max_rounds = 4;
  const auto try_partials = [&](Vector<Scalar> partials) {
    if (!(partials.cwiseAbs2().array() < 1).all()) return 0.0;
    Model<Scalar> trial(std::move(partials), form, n_samples);
    const double gain = model.cost - trial.cost;
    if (!(gain > model.rounding)) return 0.0;
    model = std::move(trial);
    return gain;
  };
  if (model.order() == 0) return;
  if (!use_newton) {
    try_partials(sweep_partials(model, form));
    return;
  }
  for (int round = 0; round < max_rounds; ++round) {
    const auto [change, predicted] = gauss_newton(model, form);
    double gain = try_partials(model.partials + change);
    if (predicted >= 0 && gain + 2 * model.rounding >= 0.75 * predicted) return;
    for (int divisor = 2; gain == 0 && divisor <= 8; divisor *= 2) {
      gain = try_partials(model.partials + change * (1 / static_cast<Real<Scalar>>(divisor)));
    }
    if (gain + try_partials(sweep_partials(model, form)) == 0) return;
  }
}

}  // namespace jointdiag::autoregressive
