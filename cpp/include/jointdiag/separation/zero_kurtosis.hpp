#pragma once

#include <vector>

#include "jointdiag/separation/fixed_point.hpp"
#include "jointdiag/separation/gaussianity.hpp"

// The start for sources whose kurtosis is too weak a guide, such as on-off keying and bursts.
namespace jointdiag::separation {
namespace detail {

/// Skewness comes first, because the soft contrast has false optima that it would not leave.
template <class Scalar>
Rotation<Scalar> other_contrasts(const WhiteSample<Scalar>& white, const Matrix<Scalar>& start,
                                 int needed) {
  auto found = fixed_point(white, start, Contrast::kurtosis, 1e-3, needed, true);
  if (found.is_clear) return found;
  found = fixed_point(white, found.matrix, Contrast::soft, 1e-3, needed + white.patience());
  return fixed_point(white, found.matrix, Contrast::soft, 1e-3, needed, true);
}

/// Groups of outputs without a clear kurtosis whose sizes rise and fall together.
template <class Scalar>
std::vector<std::vector<Index>> mixed_groups(const WhiteSample<Scalar>& white,
                                             const Matrix<Scalar>& rotation) {
  const Index n = white.size();
  const Vector<double> kurtoses = pair_cumulants(white, rotation).diagonal();
  const double clear = 63 * gaussian_variance<Scalar>(Contrast::kurtosis) * white.weight();
  const auto bounded = [](Floats power) { return power / (Floats::all(0.5F) + power); };
  const Matrix<double> means =
      white.weight() *
      size_products(white.samples, product(rotation, white.whitener), white.n_threads, bounded);
  const auto covariance = [&](Index i, Index j) { return means(i, j) - means(n, i) * means(n, j); };
  std::vector<bool> is_free(n);
  for (Index i = 0; i < n; ++i) is_free[i] = abs2(kurtoses[i]) < clear;
  std::vector<std::vector<Index>> groups;
  for (Index first = 0; first < n; ++first) {
    if (!is_free[first]) continue;
    is_free[first] = false;
    std::vector<Index> group{first};
    for (std::size_t k = 0; k < group.size(); ++k) {
      for (Index i = group[k], j = first + 1; j < n; ++j) {
        const double chance = covariance(i, i) * covariance(j, j) * white.weight();
        if (!is_free[j] || !(abs2(covariance(i, j)) > 20 * chance)) continue;
        is_free[j] = false;
        group.push_back(j);
      }
    }
    if (group.size() > 1) groups.push_back(std::move(group));
  }
  return groups;
}

/// The outputs that look Gaussian, if they are enough to be mixtures of sources that are not.
template <class Scalar>
std::vector<Index> crowd(const WhiteSample<Scalar>& white, const Matrix<Scalar>& rotation) {
  const Vector<double> statistics =
      non_gaussianity(white.samples, product(rotation, white.whitener), white.n_threads);
  std::vector<Index> outputs;
  for (Index i = 0; i < white.size(); ++i) {
    if (statistics[i] < 3 * gaussian_limit) outputs.push_back(i);
  }
  return outputs.size() > 4 ? outputs : std::vector<Index>();
}

/// Begins a group again from a random rotation, and says whether that ended less Gaussian.
template <class Scalar>
bool retry(const WhiteSample<Scalar>& white, const std::vector<Index>& group, int needed,
           Random& random, Matrix<Scalar>& rotation) {
  const auto merit = [&](const Matrix<Scalar>& rows) {
    return non_gaussianity(white.samples, product(rows, white.whitener), white.n_threads).sum();
  };
  const auto count = static_cast<Index>(group.size());
  Matrix<Scalar> rows(count, white.size());
  for (Index k = 0; k < count; ++k) rows.row(k) = rotation.row(group[k]);
  const WhiteSample<Scalar> part(white.samples, product(rows, white.whitener), white.n_threads);
  const auto turned = other_contrasts(part, random_rotation<Scalar>(count, random), needed);
  const Matrix<Scalar> rival = product(turned.matrix, rows);
  if (!(merit(rival) > 1.05 * merit(rows) + 2 * gaussian_limit)) return false;
  for (Index k = 0; k < count; ++k) rotation.row(group[k]) = rival.row(k);
  return true;
}

}  // namespace detail

/// Goes on from the kurtosis's rotation, and retries the outputs that a false optimum left mixed.
template <class Scalar>
Rotation<Scalar> zero_kurtosis_start(const WhiteSample<Scalar>& white, const Matrix<Scalar>& start,
                                     int needed) {
  Rotation<Scalar> found = detail::other_contrasts(white, start, needed);
  Random random(1);
  for (int round = 0, n_idle = 0; round < 16 && n_idle < 4; ++round) {
    auto groups = detail::mixed_groups(white, found.matrix);
    if (auto crowd = detail::crowd(white, found.matrix); !crowd.empty()) groups.push_back(crowd);
    if (groups.empty()) break;
    ++n_idle;
    for (const auto& group : groups) {
      if (detail::retry(white, group, needed, random, found.matrix)) n_idle = 0;
    }
  }
  return found;
}

}  // namespace jointdiag::separation
