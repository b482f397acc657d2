#pragma once

#include <vector>

#include "jointdiag/separation/fixed_point.hpp"
#include "jointdiag/separation/gaussianity.hpp"

// The start for sources whose kurtosis is too weak a guide, such as on-off keying and bursts.
namespace jointdiag::separation {

/// Skewness comes first, because the soft contrast has false optima that it would not leave.
template <class Scalar>
Rotation<Scalar> other_contrasts(const WhiteSample<Scalar>& white, const Matrix<Scalar>& start) {
  const int needed = white.usual_iterations();
  auto found = fixed_point(white, start, Contrast::kurtosis, 1e-3, needed, true);
  if (found.is_clear) return found;
  found = fixed_point(white, found.matrix, Contrast::soft, 1e-3, needed + white.patience());
  return fixed_point(white, found.matrix, Contrast::soft, 1e-3, needed, true);
}

/// A mixture of many such sources looks Gaussian, so a crowd of Gaussian outputs begins again from
/// random rotations while that draws sources out of it.
template <class Scalar>
void thin_crowd(const WhiteSample<Scalar>& white, Rotation<Scalar>& found) {
  constexpr std::size_t least_crowd = 5;
  const auto statistics = [&](const Matrix<Scalar>& rotation) {
    return non_gaussianity(white.samples, product(rotation, white.whitener), white.n_threads);
  };
  Random random(1);
  for (int n_idle = 0, round = 0; n_idle < 4 && round < 16 && !found.is_clear; ++round) {
    const Vector<double> before = statistics(found.matrix);
    std::vector<Index> crowd;
    double crowd_total = 0;
    for (Index i = 0; i < white.size(); ++i) {
      if (!(before[i] < 3 * gaussian_limit)) continue;
      crowd.push_back(i);
      crowd_total += before[i];
    }
    if (crowd.size() < least_crowd) break;
    const Matrix<Scalar> rows = take_rows(found.matrix, crowd);
    const WhiteSample<Scalar> part(white.samples, product(rows, white.whitener), white.n_threads);
    const auto turned = other_contrasts(part, random_rotation<Scalar>(part.size(), random));
    const Matrix<Scalar> rival = product(turned.matrix, rows);
    const bool gains = statistics(rival).sum() > crowd_total + 3 * gaussian_limit;
    if (gains) put_rows(rival, crowd, found.matrix);
    n_idle = gains ? 0 : n_idle + 1;
  }
}

}  // namespace jointdiag::separation
