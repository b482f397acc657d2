#pragma once

#include "jointdiag/cpd/misfit.hpp"
#include "jointdiag/linalg/decompositions.hpp"

// Along a line, the misfit of a complete tensor is a polynomial of twice the tensor's order.
namespace jointdiag::cp {

/// Adds the coefficients of the squared norm of the model of `factors + t step`.
template <class Scalar>
void add_model_energy(const Factors<Scalar>& factors, const Matrix<Scalar>& step,
                      std::vector<double>& coefficients) {
  const Index rank = factors.rank();
  const auto n_terms = static_cast<Index>(coefficients.size());
  Matrix<Scalar> terms = Matrix<Scalar>::Zero(n_terms, rank * rank);
  terms.row(0).setOnes();
  std::array<Matrix<Scalar>, 3> overlaps;
  for (Index mode = 0; mode < factors.order(); ++mode) {
    overlap(factors, factors.entries, factors.entries, mode, overlaps[0]);
    overlap(factors, factors.entries, step, mode, overlaps[1]);
    overlap(factors, step, step, mode, overlaps[2]);
    for (Index s = 0; s < rank; ++s) {
      for (Index r = 0; r < rank; ++r) {
        const Scalar linear = overlaps[1](r, s) + conjugate(overlaps[1](s, r));
        Scalar* const pair = &terms(0, s * rank + r);
        for (Index power = 2 * mode + 2; power >= 0; --power) {
          pair[power] *= overlaps[0](r, s);
          if (power >= 1) pair[power] += pair[power - 1] * linear;
          if (power >= 2) pair[power] += pair[power - 2] * overlaps[2](r, s);
        }
      }
    }
  }
  for (Index pair = 0; pair < terms.cols(); ++pair) {
    for (Index power = 0; power < n_terms; ++power) {
      coefficients[power] += std::real(terms(power, pair));
    }
  }
}

/// The change of the misfit from `factors` to `factors + t step`, from the constant term up.
template <class Scalar>
std::vector<double> misfit_along(Contraction<Scalar>& contraction, const Factors<Scalar>& factors,
                                 const Matrix<Scalar>& step) {
  std::vector<double> coefficients(2 * factors.order() + 1, 0);
  add_model_energy(factors, step, coefficients);
  const Halves<Scalar>& halves = contraction.halves();
  const auto degree = [&](Index half) { return halves.end_mode(half) - halves.first_mode(half); };
  const Index passed = degree(0) < degree(1) ? 0 : 1;  // Each of its terms costs a pass.
  const Index kept = 1 - passed;
  const auto passed_terms = halves.chain_polynomial(factors, step, passed, degree(passed));
  const auto kept_terms = halves.chain_polynomial(factors, step, kept, degree(kept));
  Matrix<Scalar> fresh;
  for (Index i = 0; i <= degree(passed); ++i) {
    if (i > 0) contraction.pass(passed_terms[i].conjugate(), kept, fresh);
    const Matrix<Scalar>& partial = i > 0 ? fresh : contraction.partial(factors, kept);
    for (Index j = 0; j <= degree(kept); ++j) {
      coefficients[i + j] -= 2 * real_dot(kept_terms[j].data(), partial.data(), partial.size());
    }
  }
  coefficients[0] = 0;
  return coefficients;
}

/// The real t at which a polynomial of even degree, with no constant term, is lowest.
inline double lowest_point(const std::vector<double>& coefficients) {
  const auto value_at = [&](double t) {
    return std::accumulate(coefficients.rbegin(), coefficients.rend(), 0.0,
                           [t](double sum, double coefficient) { return sum * t + coefficient; });
  };
  // The vertex of the parabola is right for short steps, whose other roots are too far to resolve.
  const double vertex = -coefficients[1] / (2 * coefficients[2]);
  double best = std::isfinite(vertex) && value_at(vertex) < 0 ? vertex : 0;
  // The reciprocals of the stationary points are the eigenvalues of a companion matrix.
  const auto n_roots = static_cast<Index>(coefficients.size()) - 2;
  Matrix<double> companion = Matrix<double>::Zero(n_roots, n_roots);
  for (Index k = 0; k < n_roots; ++k) {
    companion(0, k) = -static_cast<double>(k + 2) * coefficients[k + 2] / coefficients[1];
    if (k > 0) companion(k, k - 1) = 1;
  }
  if (const auto eigen = general_eigen(companion)) {
    for (const auto root : eigen->values) {
      const double t = 1 / root.real();
      if (std::abs(t) < 1e6 && value_at(t) < value_at(best)) best = t;
    }
  }
  return best;
}

/// Moves `factors`, last evaluated at `value`, to the lowest point along `step`, and returns their
/// new value. With missing entries the polynomial is an upper bound. Bounds may spoil the step; it
/// is then shortened, to nothing if need be.
template <class Scalar>
double search_line(Misfit<Scalar>& misfit, Factors<Scalar>& factors, double value,
                   const Matrix<Scalar>& step) {
  constexpr int max_tries = 6;
  double length = lowest_point(misfit_along(misfit.contraction(), factors, step));
  Factors<Scalar> trial = factors;
  for (int tries = 0; length != 0 && tries < max_tries; ++tries) {
    trial.entries = factors.entries;
    add_scaled(trial.entries, step, length);
    misfit.constraints().clip(trial);
    const double reached = misfit.value(trial);
    if (reached < value) {
      factors.entries.swap(trial.entries);
      return reached;
    }
    if (!misfit.constraints().nonnegative) break;
    length /= 4;
  }
  return std::min(value, misfit.value(factors));
}

}  // namespace jointdiag::cp
