#pragma once

#include <algorithm>
#include <cmath>

#include "jointdiag/linalg/product.hpp"

// One autoregressive source, described by its partial autocorrelations. Its data enters through
// a Hermitian `form` D, for which a^H D a is the exact quadratic term of the whitening filter a.
namespace jointdiag::autoregressive {

/// The relative power of the white floor under the data, and the least distance of a partial
/// autocorrelation from the unit circle. Both keep a perfectly predictable source finite.
template <class Scalar>
constexpr Real<Scalar> noise_floor = std::max(Real<Scalar>(1e-12), 100 * epsilon<Scalar>);

/// Levinson's step on two mirrored taps.
template <class Scalar>
void reflect(Scalar& low, Scalar& high, Scalar partial) {
  const Scalar new_low = low - partial * conjugate(high);
  high -= partial * conjugate(low);
  low = new_low;
}

/// Raises a filter to the given order; its tap at that order is zero on entry.
template <class Scalar>
void step_up(Vector<Scalar>& taps, Index order, Scalar partial) {
  for (Index i = 0; 2 * i <= order; ++i) reflect(taps(i), taps(order - i), partial);
}

/// The filter (1, a_1, ..., a_p) that turns the source into its innovations.
template <class Scalar>
Vector<Scalar> whitening_filter(const Vector<Scalar>& partials) {
  Vector<Scalar> taps = Vector<Scalar>::Unit(partials.size() + 1, 0);
  for (Index j = 1; j <= partials.size(); ++j) step_up(taps, j, partials(j - 1));
  return taps;
}

/// The log-determinant of the covariance of a record with unit innovation variance.
template <class Scalar>
double log_determinant(const Vector<Scalar>& partials) {
  double sum = 0;
  for (Index j = 1; j <= partials.size(); ++j) {
    sum -= static_cast<double>(j) * std::log1p(-static_cast<double>(abs2(partials(j - 1))));
  }
  return sum;
}

/// matrix * vector, for sizes at which a general product would be mostly overhead.
template <class Square, class Column>
auto times(const Square& matrix, const Column& vector) {
  using Scalar = typename Square::Scalar;
  Vector<Scalar> image = Vector<Scalar>::Zero(matrix.rows());
  const auto term = [&](Index j) { return vector(j) * matrix.col(j); };
  Index j = 0;
  for (; j + 4 <= matrix.cols(); j += 4) image += term(j) + term(j + 1) + term(j + 2) + term(j + 3);
  for (; j < matrix.cols(); ++j) image += term(j);
  return image;
}

/// a^H D a.
template <class Scalar>
double energy(const Matrix<Scalar>& form, const Vector<Scalar>& taps) {
  return std::real(taps.dot(times(form, taps)));
}

template <class Scalar>
Scalar inside_unit_circle(Scalar partial) {
  constexpr Real<Scalar> limit = 1 - noise_floor<Scalar>;
  return abs2(partial) > limit * limit ? partial * (limit / std::abs(partial)) : partial;
}

/// Levinson-Durbin on the autocovariances in the first column of the form.
template <class Scalar>
Vector<Scalar> yule_walker(const Matrix<Scalar>& form) {
  Vector<Scalar> partials(form.rows() - 1);
  Vector<Scalar> taps = Vector<Scalar>::Unit(form.rows(), 0);
  Real<Scalar> variance = std::real(form(0, 0));
  for (Index j = 1; j < form.rows(); ++j) {
    Scalar overlap = 0;
    for (Index i = 0; i < j; ++i) overlap += taps(i) * form(j - i, 0);
    partials(j - 1) = variance > 0 ? inside_unit_circle(overlap / variance) : Scalar(0);
    step_up(taps, j, partials(j - 1));
    variance *= 1 - abs2(partials(j - 1));
  }
  return partials;
}

/// The number of samples times the log of the share of variance left by the first `order` lags.
template <class Scalar>
double truncation_cost(const Vector<Scalar>& partials, Index order, double n_samples) {
  double share = 1;
  for (Index j = 0; j < order; ++j) share *= 1 - static_cast<double>(abs2(partials(j)));
  return n_samples * std::log(share);
}

/// The order from 1 up with the lowest corrected Akaike criterion (AICc).
template <class Scalar>
Index select_order(const Vector<Scalar>& partials, double n_samples) {
  const auto criterion = [&](Index order) {
    const auto count = static_cast<double>(order);
    return truncation_cost(partials, order, n_samples) +
           2 * n_samples * (count + 1) / (n_samples - count - 2);
  };
  Index best = std::min<Index>(1, partials.size());
  for (Index order = 2; order <= partials.size(); ++order) {
    if (criterion(order) < criterion(best)) best = order;
  }
  return best;
}

}  // namespace jointdiag::autoregressive
