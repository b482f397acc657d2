#pragma once

#include "jointdiag/separation/fixed_point.hpp"
#include "jointdiag/separation/independence.hpp"

// Every criterion but the cumulants' has false optima, at which a few outputs are still mixtures.
// These depend on each other, which gives them away whatever the criterion was.
namespace jointdiag::separation {
namespace detail {

/// The connected groups of two or more outputs, where entries above `limit` link them.
inline std::vector<std::vector<Index>> linked_groups(const Matrix<double>& links, double limit) {
  std::vector<bool> is_taken(links.rows());
  std::vector<std::vector<Index>> groups;
  for (Index first = 0; first < links.rows(); ++first) {
    if (is_taken[first]) continue;
    std::vector<Index> group{first};
    for (std::size_t k = 0; k < group.size(); ++k) {
      for (Index j = first + 1; j < links.rows(); ++j) {
        if (is_taken[j] || !(links(j, group[k]) > limit)) continue;
        is_taken[j] = true;
        group.push_back(j);
      }
    }
    if (group.size() > 1) groups.push_back(std::move(group));
  }
  return groups;
}

inline std::vector<Index> closest_pair(const Matrix<double>& links,
                                       const std::vector<Index>& group) {
  std::vector<Index> pair{group[0], group[1]};
  for (const Index j : group) {
    for (const Index i : group) {
      if (links(i, j) > links(pair[0], pair[1])) pair = {i, j};
    }
  }
  return pair;
}

/// The optimum of the cumulants from a random rotation, and that of the soft contrast from there.
template <class Scalar>
std::vector<Matrix<Scalar>> fresh_starts(const Whitened<Scalar>& samples,
                                         const Matrix<Scalar>& rows, Random& random,
                                         int n_threads) {
  const WhiteSample<Scalar> white(samples, rows, n_threads);
  Matrix<Scalar> rotation = random_rotation<Scalar>(white.size(), random);
  std::vector<Matrix<Scalar>> starts;
  for (const Contrast contrast : {Contrast::kurtosis, Contrast::soft}) {
    const bool with_skew = contrast == Contrast::kurtosis;
    rotation =
        fixed_point(white, rotation, contrast, 2e-3, white.usual_iterations(), with_skew).matrix;
    normalize_rows(starts.emplace_back(product(rotation, white.whitener)));
  }
  return starts;
}

/// The sums and differences of a pair, in several phases. A false optimum is mostly such an even
/// mixture of two sources, and then they are one of these.
template <class Scalar>
std::vector<Matrix<Scalar>> even_mixtures(const Matrix<Scalar>& pair) {
  constexpr int n_phases = is_complex<Scalar> ? 6 : 1;
  std::vector<Matrix<Scalar>> mixtures;
  for (int k = 0; k < n_phases; ++k) {
    const double angle = static_cast<double>(EIGEN_PI) * k / n_phases;
    const auto phase = make_scalar<Scalar>(std::cos(angle), std::sin(angle));
    Matrix<Scalar> weights(2, 2);
    weights << 1, phase, 1, -phase;
    normalize_rows(mixtures.emplace_back(product(weights, pair)));
  }
  return mixtures;
}

/// Mutual information sees every kind of dependence, but would mix sparse sources to cancel the
/// noise that they share. Cumulants ignore that noise, so they have the last word on heavy tails.
struct Dependence {
  static constexpr double heavy_tailed = 5;  // The variance of such an output's power.
  double information;
  double cumulants;

  template <class Scalar>
  Dependence(const Whitened<Scalar>& samples, const Matrix<Scalar>& rows, int n_threads)
      : information(mutual_information(samples, rows, n_threads)),
        cumulants(power_correlations(power_products(samples, rows, n_threads),
                                     static_cast<double>(samples.cols), rows, heavy_tailed)
                      .squaredNorm()) {}

  bool is_below(const Dependence& other, double margin) const {
    constexpr double clear = 0.3;
    if (8 * cumulants + clear < other.cumulants) return true;
    return information + margin < other.information && cumulants < other.cumulants + clear;
  }
};

}  // namespace detail

/// Replaces dependent outputs by combinations of them that are clearly less so. Sources
/// that are coupled in truth have no such combinations, and stay.
template <class Scalar>
Matrix<Scalar> untangle(const Whitened<Scalar>& samples, Matrix<Scalar> rows, int n_threads) {
  require(samples.cols > 0 && rows.rows() > 0, "expected samples and rows");
  const double weight = 1 / static_cast<double>(samples.cols);
  const auto improve = [&](const std::vector<Index>& group,
                           const std::vector<Matrix<Scalar>>& rivals) {
    const detail::Dependence own(samples, take_rows(rows, group), n_threads);
    std::optional<detail::Dependence> best;
    const double margin = (0.05 + 20 * weight) * static_cast<double>(group.size());
    for (const auto& rival : rivals) {
      const detail::Dependence other(samples, rival, n_threads);
      if (!other.is_below(own, margin) || (best && !other.is_below(*best, 0))) continue;
      put_rows(rival, group, rows);
      best = other;
    }
    return best.has_value();
  };
  Random random(2);
  bool has_changed = true;
  for (int round = 0; round < 8 && std::exchange(has_changed, false); ++round) {
    const Matrix<double> links = pair_dependence(samples, rows, n_threads);
    for (const auto& group : detail::linked_groups(links, 0.004 + 25 * weight)) {
      const auto pair = detail::closest_pair(links, group);
      has_changed |= improve(group, detail::fresh_starts(samples, take_rows(rows, group), random,
                                                         n_threads)) ||
                     improve(pair, detail::even_mixtures(take_rows(rows, pair)));
    }
  }
  return rows;
}

}  // namespace jointdiag::separation
