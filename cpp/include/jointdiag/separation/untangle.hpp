#pragma once

#include "jointdiag/separation/independence.hpp"
#include "jointdiag/separation/start.hpp"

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

}  // namespace detail

/// Replaces dependent outputs by combinations of them with clearly less mutual information. Sources
/// that are coupled in truth have no such combinations, and stay.
template <class Scalar>
Matrix<Scalar> untangle(const Whitened<Scalar>& samples, Matrix<Scalar> rows, int n_threads) {
  require(samples.cols > 0 && rows.rows() > 0, "expected samples and rows");
  const double weight = 1 / static_cast<double>(samples.cols);
  const double margin = 0.05 + 20 * weight;  // For each output.
  const auto improve = [&](const std::vector<Index>& group,
                           const std::vector<Matrix<Scalar>>& rivals) {
    double goal = mutual_information(samples, take_rows(rows, group), n_threads) -
                  margin * static_cast<double>(group.size());
    bool has_changed = false;
    for (const auto& rival : rivals) {
      const double information = mutual_information(samples, rival, n_threads);
      if (!(information < goal)) continue;
      put_rows(rival, group, rows);
      goal = information;
      has_changed = true;
    }
    return has_changed;
  };
  bool has_changed = true;
  for (int round = 1; round <= 8 && std::exchange(has_changed, false); ++round) {
    const Matrix<double> links = pair_dependence(samples, rows, n_threads);
    for (const auto& group : detail::linked_groups(links, 0.004 + 25 * weight)) {
      const auto fresh = non_gaussian_start(samples, take_rows(rows, group), Effort::thorough,
                                            n_threads, Random(round));
      const auto pair = detail::closest_pair(links, group);
      has_changed |= improve(group, {fresh.unmixing}) ||
                     improve(pair, detail::even_mixtures(take_rows(rows, pair)));
    }
  }
  return rows;
}

}  // namespace jointdiag::separation
