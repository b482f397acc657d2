#pragma once

#include "jointdiag/matrix/definite_route.hpp"
#include "jointdiag/matrix/simultaneous.hpp"
#include "jointdiag/separation/refinement.hpp"

namespace jointdiag::matrix {

/// The likelihood of covariances that all hold the same sensor noise, which Pham's criterion would
/// take for leakage. Separation solves this for its cells, so the matrices become cells.
template <class Scalar>
class NoisyLikelihood {
  using Wide = separation::Double<Scalar>;

 public:
  /// The matrices are definite, and have been scaled by the roots of their `weights`.
  NoisyLikelihood(const MatrixSet<Scalar>& set, const double* weights)
      : set_(set), state_(prepare(Eigen::Map<const Vector<double>>(weights, set.count))) {}

  void start_at(const Estimate<Scalar>& estimate) {
    state_.restart(product(estimate.rows, dewhitener_).template cast<Wide>());
    assess();
  }

  /// The root mean square of the next step, in standard errors.
  double distance() const { return distance_; }

  /// Pham's optimum may have mixed sources to cancel their noise. Differences between the matrices
  /// hold no noise, so their diagonalizer is the safer start.
  void start_from_differences(const Estimate<Scalar>& start, Random& random, Search<Scalar> aside) {
    const Index number = std::min(set_.count - 1, sample_size(set_));
    Matrix<Scalar> shares =
        random.normal<Real<Scalar>>(set_.count, number + 1).template cast<Scalar>();
    shares.col(0) = roots_;
    const Matrix<Scalar> differences =
        product(set_.columns(), orthonormalize(shares).rightCols(number));
    const auto sketch = set_.like(differences);
    SimultaneousPoint<Scalar> point(sketch, start);
    descend(sketch, point, true, aside);
    start_at(point.fit.estimate);
    if (!std::isfinite(distance_)) start_at(start);
  }

  /// Empty if the steps do not settle.
  std::optional<Fit<Scalar>> run(Search<Scalar>& search) {
    for (int n_steps = 1; std::isfinite(distance_); ++n_steps) {
      // A search that takes long may end anywhere within one standard error.
      const double negligible = search.negligible(std::clamp(0.02 * n_steps, 0.2, 1.0));
      const bool settled = distance_ <= std::max(negligible, 1e-8) ||
                           off_diagonal_rms(state_.assessment().leaks) <= search.tolerance();
      const bool may_move = !search.is_over();
      if (may_move) state_.advance();
      auto estimate = Estimate<Scalar>::from_rows(
          product(state_.unmixing().template cast<Scalar>().eval(), whitener_));
      if (!estimate.is_finite() || (n_steps >= 200 && distance_ > 1)) break;
      if (may_move) search.record(estimate, run_pass(set_.head(1), estimate.rows, 1).energy);
      if (settled || search.is_over()) return Fit<Scalar>{std::move(estimate), {}, settled};
      assess();
    }
    return std::nullopt;
  }

 private:
  /// Whitens the mean along its principal axes, where white noise stays uncorrelated.
  separation::Refinement<Wide> prepare(const Vector<double>& weights) {
    const Index n = set_.n;
    roots_ = weights.cwiseSqrt().template cast<Scalar>();
    const Matrix<Scalar> total = product(set_.columns(), roots_).reshaped(n, n);
    auto [powers, axes] = hermitian_eigen(total);
    powers /= static_cast<Real<Scalar>>(weights.sum());
    whitener_ = powers.cwiseSqrt().cwiseInverse().asDiagonal() * axes.adjoint();
    dewhitener_ = axes * powers.cwiseSqrt().asDiagonal();
    const auto cell = [&](Index k) -> Matrix<Wide> {
      return (product(product(whitener_, set_.matrices(k, 1)), adjoint(whitener_)) / roots_[k])
          .template cast<Wide>();
    };
    return {separation::Cells<Wide>(n, weights, cell),
            powers.cwiseInverse().template cast<double>(), std::nullopt, set_.n_threads};
  }

  void assess() { distance_ = std::sqrt(state_.assess(std::nullopt, 0)); }

  MatrixSet<Scalar> set_;
  Vector<Scalar> roots_;  // Of the weights.
  Matrix<Scalar> whitener_;
  Matrix<Scalar> dewhitener_;
  separation::Refinement<Wide> state_;
  double distance_ = infinity;
};

}  // namespace jointdiag::matrix
