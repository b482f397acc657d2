#pragma once

#include "jointdiag/cpd/refine.hpp"
#include "jointdiag/tensor/estimate.hpp"

// A set is a CP model whose first factor holds the diagonals.
namespace jointdiag::sets {

template <class Scalar>
struct Model {
  ModeMatrices<Scalar> factors;
  Matrix<Scalar> diagonals;  ///< K x N.
  double error = 1;          ///< The squared error over the energy of the set.
  Status status = Status::iteration_limit;
};

/// The Gram matrix of the outer products of the factors' columns.
template <class Scalar>
Matrix<Scalar> joint_overlaps(const ModeMatrices<Scalar>& factors) {
  Matrix<Scalar> overlaps = gram(adjoint(factors[0]));
  for (std::size_t mode = 1; mode < factors.size(); ++mode) {
    overlaps.array() *= gram(adjoint(factors[mode])).array();
  }
  return overlaps;
}

/// The model with these factors and the diagonals that fit best.
template <class Scalar>
Model<Scalar> fit_diagonals(const TensorView<Scalar>& set, ModeMatrices<Scalar> factors,
                            int n_threads) {
  const Index n = factors[0].cols();
  const Matrix<Scalar> matches = transformed_diagonals(set, adjoints(factors), n_threads);
  Matrix<Scalar> overlaps = joint_overlaps(factors);
  for (Index j = 0; j < n; ++j) overlaps(j, j) *= 1 + 16 * epsilon<Scalar>;
  const Matrix<Scalar> diagonals = solve(overlaps, matches);
  const double error = 1 - real_dot(diagonals, matches) / energy_of(set);
  return {std::move(factors), diagonals.transpose(), error, Status::iteration_limit};
}

/// Gives all columns unit norm and tied ones a common phase, then replaces those by their mean.
/// Returns the mean squared sine of the angles that were closed.
template <class Scalar>
double impose_ties(TensorStructure structure, ModeMatrices<Scalar>& factors) {
  const Index n = factors[0].cols();
  double squared_sines = 0;
  for (int mode = 0; mode < static_cast<int>(factors.size()); ++mode) {
    Matrix<Scalar>& factor = factors[mode];
    const bool flipped = is_conjugated(structure, mode);
    for (Index j = 0; j < n; ++j) {
      Scalar gain = 1 / column_norm(factor, j);
      if (leader_of(structure, mode) != mode) {
        Scalar cosine = 0;
        for (Index i = 0; i < factor.rows(); ++i) {
          const Scalar leader = factors[0](i, j);
          cosine += conjugate(gain * factor(i, j)) * (flipped ? conjugate(leader) : leader);
        }
        squared_sines += 1 - abs2(cosine);
        if (abs2(cosine) > 0) gain *= cosine / std::abs(cosine);
      }
      for (Index i = 0; i < factor.rows(); ++i) factor(i, j) *= gain;
    }
  }
  average_ties(structure, factors);
  return squared_sines / static_cast<double>(n);
}

/// Levenberg-Marquardt that keeps the ties. `observe` sees the factors; returning true stops.
template <class Scalar>
void refine(const TensorView<Scalar>& set, TensorStructure structure, const Control& control,
            Model<Scalar>& model, const std::function<bool(ModeMatrices<Scalar>)>& observe = {}) {
  if (control.max_iterations == 0) return;
  std::vector<Tie> ties;
  for (int mode = 1; mode + 1 < set.order(); ++mode) {
    if (is_tied(structure, mode)) ties.push_back({mode + 1, 1, is_conjugated(structure, mode)});
  }
  FactorList<Scalar> all = model.factors;
  all.insert(all.begin(), model.diagonals);
  Callback<FactorList<Scalar>> callback;
  if (observe) {
    callback = [&](int, double, const FactorList<Scalar>& current) {
      return observe({current.begin() + 1, current.end()});
    };
  }
  const Report report = refine_cp(set, all, ties, control, callback);
  model = {{all.begin() + 1, all.end()}, all[0], report.residual * report.residual, report.status};
}

/// Whether a squared relative error is at the level of rounding.
template <class Scalar>
bool is_exact(double error) {
  return error < std::pow(epsilon<Scalar>, 4.0 / 3);
}

}  // namespace jointdiag::sets
