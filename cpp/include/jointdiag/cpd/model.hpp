#pragma once

#include <optional>

#include "jointdiag/cpd/factors.hpp"

namespace jointdiag {

/// The sum over r of `weights[r]` times the outer product of column r of each factor.
template <class Scalar>
struct CpModel {
  Vector<Real<Scalar>> weights;
  FactorList<Scalar> factors;
};

namespace cp {

/// Scales a column to unit norm and returns the norm that it had, at any magnitude. A column of
/// zeros becomes a constant one.
template <class Scalar>
double normalize_column(Matrix<Scalar>& factor, Index r) {
  using T = Real<Scalar>;
  T* const parts = reinterpret_cast<T*>(&factor(0, r));
  const Index count = factor.rows() * n_parts<Scalar>;
  T peak = 0;
  for (Index i = 0; i < count; ++i) peak = std::max(peak, std::abs(parts[i]));
  if (peak == 0) std::fill_n(&factor(0, r), factor.rows(), Scalar(1));
  for (Index i = 0; peak > 0 && i < count; ++i) parts[i] /= peak;
  const double norm = std::sqrt(real_dot(parts, parts, count));
  for (Index i = 0; i < count; ++i) parts[i] /= static_cast<T>(norm);
  return peak * norm;
}

template <class Scalar, class Gain>
void scale_column(Matrix<Scalar>& factor, Index r, Gain gain) {
  for (Index i = 0; i < factor.rows(); ++i) factor(i, r) *= static_cast<Scalar>(gain);
}

/// Unit columns and falling weights. The largest entry of each column is real and positive, but in
/// the first mode, which takes up the signs.
template <class Scalar>
CpModel<Scalar> standard_model(FactorList<Scalar> factors, double scale) {
  const Index rank = factors[0].cols();
  std::vector<std::pair<double, Index>> ranking;
  for (Index r = 0; r < rank; ++r) {
    double weight = 1;
    for (auto& factor : factors) {
      weight *= normalize_column(factor, r);
      if (&factor == &factors[0]) continue;
      Scalar* const peak = std::max_element(&factor(0, r), &factor(0, r) + factor.rows(),
                                            [](Scalar a, Scalar b) { return abs2(a) < abs2(b); });
      const Scalar phase = *peak / std::abs(*peak);
      scale_column(factor, r, conjugate(phase));
      scale_column(factors[0], r, phase);
      *peak = std::real(*peak);
    }
    ranking.emplace_back(-weight, r);
  }
  std::sort(ranking.begin(), ranking.end());
  CpModel<Scalar> model{Vector<Real<Scalar>>(rank), factors};
  for (Index r = 0; r < rank; ++r) {
    model.weights(r) = static_cast<Real<Scalar>>(-ranking[r].first * scale);
    for (std::size_t mode = 0; mode < factors.size(); ++mode) {
      std::copy_n(&factors[mode](0, ranking[r].second), factors[mode].rows(),
                  &model.factors[mode](0, r));
    }
  }
  return model;
}

/// Two components, of weights above zero, whose unit columns are parallel in all modes but two or
/// fewer. Together they form a matrix, which has many decompositions.
template <class Scalar>
std::optional<std::pair<Index, Index>> find_twins(const CpModel<Scalar>& model) {
  const Index rank = model.weights.size();
  Matrix<int> n_distinct = Matrix<int>::Zero(rank, rank);
  for (const auto& factor : model.factors) {
    const Matrix<Scalar> cosines = gram(adjoint(factor));
    for (Index i = 0; i < cosines.size(); ++i) {
      n_distinct(i) += abs2(cosines(i)) < 1 - 1e4 * epsilon<Scalar> ? 1 : 0;
    }
  }
  for (Index s = 1; s < rank && model.weights(s) > 0; ++s) {
    for (Index r = 0; r < s; ++r) {
      if (n_distinct(r, s) <= 2) return std::pair(r, s);
    }
  }
  return std::nullopt;
}

}  // namespace cp
}  // namespace jointdiag
