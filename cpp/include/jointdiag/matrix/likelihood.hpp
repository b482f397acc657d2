#pragma once

#include "jointdiag/matrix/simultaneous.hpp"
#include "jointdiag/optimize/lbfgs.hpp"

namespace jointdiag::matrix {

/// The typical |R_ij|^2 / (R_ii R_jj): one over the number of samples behind each covariance.
template <class T>
double mean_coherence(const Matrix<T>& diagonals, const Matrix<T>& energy) {
  const Matrix<T> expected = gram(diagonals);
  const Index n = energy.rows();
  double sum = 0;
  for (Index j = 0; j < n; ++j) {
    sum += energy.col(j).head(j).cwiseQuotient(expected.col(j).head(j)).sum();
  }
  return 2 * sum / static_cast<double>(std::max<Index>(n * (n - 1), 1));
}

/// How a search for the likelihood's maximum moves, and when it ends.
struct Pace {
  double negligible = 0;  ///< Steps below this share of the statistical error end it.
  int max_steps = std::numeric_limits<int>::max();
  double least_determinant = 0;  ///< Of a pair's block of the Hessian.
  bool accelerated = true;       ///< Capped steps, L-BFGS and single precision.

  /// Sorts the components out on a few matrices, holding back the pairs that these barely tell
  /// apart.
  static Pace rough() { return {0.8, 20, 0.12, true}; }
  /// The plain quasi-Newton iteration of Ablin, Cardoso and Gramfort.
  static Pace classic() { return {1e-3, 1000, 1e-4, false}; }
};

/// Minimizes Pham's criterion, mean_k sum_i log(d_ki) / 2 - log |det B|, by L-BFGS on
/// B <- (I - E) B, preconditioned by the 2 x 2 blocks of the Hessian at a diagonal set.
template <class Scalar>
class Likelihood {
  using T = Real<Scalar>;

 public:
  /// `weights` has one number per matrix.
  Likelihood(const MatrixSet<Scalar>& set, const double* weights)
      : set_(set), weights_(Eigen::Map<const Vector<double>>(weights, set.count).cast<T>()) {
    weights_ /= weights_.sum();
  }

  /// Empty if a matrix turns out not to be definite, and `culprit` then says which.
  std::optional<Fit<Scalar>> run(Estimate<Scalar> start, const Pace& pace, Search<Scalar>& search) {
    pace_ = pace;
    auto point = look(std::move(start), worth_single() ? Effort::single : Effort::plain);

    Lbfgs<Matrix<Scalar>> memory;
    double previous_gain = infinity;
    for (int n_steps = 0; point; ++n_steps) {
      Matrix<Scalar> step =
          memory.solve(point->gradient, [&](Matrix<Scalar>& g) { precondition(*point, g); });
      const double gain = std::sqrt(std::abs(real_dot(point->gradient, step)) / set_.n_pairs());
      // Slow convergence means that the rest of the way is many steps long.
      const double rate = gain / previous_gain;
      const double limit =
          std::max(pace.negligible * point->level * (rate < 0.4 || pace.negligible > 0.5 ? 1 : 0.1),
                   epsilon<T> * point->rounding_gain);
      const bool settled =
          gain <= limit || balanced_rms(step, point->factors) <= search.tolerance();
      const bool exact = point->effort != Effort::single;
      if ((settled && exact) || search.is_over() || n_steps == pace.max_steps) {
        point->fit.converged = settled && exact;
        break;
      }
      const bool far = !pace.accelerated || cap_pairs(step, point->factors, T(0.7)) > 0.2;
      const double expected = gain * (far ? 1 : n_steps == 0 ? 0.1 : std::min(rate, 1.0));
      const Effort effort =
          choose_effort(*point, expected, settled ? infinity : std::max(limit, search.tolerance()));
      auto next = line_search(*point, step, effort);
      if (culprit_) return std::nullopt;
      if (!next && memory.empty() && exact) {
        point->fit.converged = true;  // Not even the gradient leads down: only rounding is left.
        break;
      }
      if (!next || far) memory.clear();
      if (!next) {
        point = look(std::move(point->fit.estimate), Effort::plain);
        continue;
      }
      if (!far) memory.remember(-step, next->gradient - point->gradient);
      previous_gain = gain;
      point = std::move(next);
      search.record(point->fit.estimate, point->fit.moments.energy);
    }
    if (!point) return std::nullopt;
    criterion_ = point->value;
    return std::move(point->fit);
  }

  Index culprit() const { return culprit_.value_or(0); }
  double criterion() const { return criterion_; }

 private:
  /// A pass runs in single precision, in the set's own, or also measures every matrix, as the
  /// last one must.
  enum class Effort { single, plain, complete };

  struct Point {
    Fit<Scalar> fit;
    Effort effort = Effort::plain;
    double value = 0;
    Matrix<Scalar> gradient;
    Matrix<T> curvature;  // h_ij, the mean of d_j / d_i.
    Vector<T> factors;    // Give the diagonals a mean of 1.
    double level = 0;     // The statistical error of a step.
    double rounding_gain = 0;
  };

  /// How much of an error of each matrix is left in the mean.
  double averaging() const { return weights_.norm(); }

  bool worth_single() const {
    return pace_.accelerated && !std::is_same_v<Scalar, Single<Scalar>> &&
           set_.n * n_parts<Scalar> >= 12;
  }

  Effort choose_effort(const Point& point, double expected_gain, double limit) const {
    if (expected_gain <= limit) return Effort::complete;
    const double error = epsilon<float> * point.rounding_gain;
    // The rounding of the rows, unlike that of the matrices, does not average out.
    const double shared = 1e-5 + 4 * epsilon<float> * std::sqrt(point.rounding_gain);
    const bool resolved = error < 0.05 && error * averaging() + shared < expected_gain;
    return worth_single() && resolved ? Effort::single : Effort::plain;
  }

  std::optional<Point> line_search(const Point& from, Matrix<Scalar>& step, Effort effort) {
    const bool single = effort == Effort::single || from.effort == Effort::single;
    const double noise = (single ? epsilon<float> : epsilon<T>)*(from.rounding_gain * averaging() *
                                                                     static_cast<double>(set_.n) +
                                                                 8 * std::abs(from.value) + 8);
    for (int attempt = 0; attempt < 10; ++attempt, step /= 2) {
      Matrix<Scalar> rows = from.fit.estimate.rows;
      multiply(step, from.fit.estimate.rows, rows, Update::subtract);
      auto estimate = Estimate<Scalar>::from_rows(std::move(rows));
      if (!estimate.is_finite()) continue;
      auto point = look(std::move(estimate), effort);
      if (!point || point->value < from.value + noise) return point;
    }
    return std::nullopt;
  }

  std::optional<Point> look(Estimate<Scalar> estimate, Effort effort) {
    const CoefficientRule<Scalar> reciprocals = [this](Moments<Scalar>& moments, Index first,
                                                       Index number) {
      for (Index k = first; k < first + number; ++k) {
        const Scalar* EIGEN_RESTRICT diagonal = &moments.diagonals(0, k);
        Scalar* EIGEN_RESTRICT coefficient = &moments.coefficients(0, k);
        const T weight = weights_[k];
        for (Index i = 0; i < set_.n; ++i) coefficient[i] = weight / std::real(diagonal[i]);
      }
    };
    const Index n_measured = effort == Effort::complete ? set_.count : 2;
    Point point;
    point.effort = effort;
    point.fit.moments = effort == Effort::single
                            ? run_pass<true>(set_, estimate.rows, n_measured, reciprocals)
                            : run_pass(set_, estimate.rows, n_measured, reciprocals);
    point.fit.estimate = std::move(estimate);
    if (summarize(point)) return point;
    if (effort == Effort::single) return look(std::move(point.fit.estimate), Effort::plain);
    Index row = 0;
    point.fit.moments.diagonals.real().minCoeff(&row, &culprit_.emplace());
    return std::nullopt;
  }

  /// Returns false if a diagonal is not positive.
  bool summarize(Point& point) const {
    const auto& [estimate, moments, converged] = point.fit;
    const Matrix<T> diagonals = moments.diagonals.real();
    if (!(diagonals.minCoeff() > 0)) return false;
    const Matrix<T> logarithms = diagonals.array().log();
    point.value = product(logarithms, weights_).sum() / 2 - estimate.log_determinant;
    point.gradient = product(moments.weighted, adjoint(estimate.rows));
    point.gradient.diagonal().setZero();
    if (!std::isfinite(point.value + point.gradient.squaredNorm())) return false;
    point.curvature = product(Matrix<T>(moments.coefficients.real()), diagonals.transpose());
    point.factors = product(diagonals, weights_).array().rsqrt();
    point.rounding_gain = rounding_gain(set_, estimate.rows, point.factors);
    const double coherence =
        mean_coherence<T>(diagonals.leftCols(moments.n_measured), moments.energy);
    point.level = std::sqrt(coherence * weights_.squaredNorm());
    return true;
  }

  void precondition(const Point& point, Matrix<Scalar>& gradient) const {
    constexpr T ridge = 1 + std::max<T>(T(1e-9), 64 * epsilon<T>);
    const T least = std::max(static_cast<T>(pace_.least_determinant),
                             point.effort == Effort::single ? T(1e-5) : ridge - 1);
    for (Index j = 0; j < set_.n; ++j) {
      for (Index i = 0; i < j; ++i) {
        const T upper = ridge * point.curvature(i, j);
        const T lower = ridge * point.curvature(j, i);
        const T scale = 1 / std::max(upper * lower - 1, least);
        const Scalar first = gradient(i, j);
        gradient(i, j) = (lower * first - conjugate(gradient(j, i))) * scale;
        gradient(j, i) = (upper * gradient(j, i) - conjugate(first)) * scale;
      }
    }
  }

  double balanced_rms(const Matrix<Scalar>& step, const Vector<T>& factors) const {
    double sum = 0;
    for (Index j = 0; j < set_.n; ++j) {
      sum += (step.col(j).array().abs2() * factors.array().square()).sum() / abs2(factors[j]);
    }
    return std::sqrt(sum / set_.n_pairs());
  }

  MatrixSet<Scalar> set_;
  Vector<T> weights_;
  Pace pace_;

  std::optional<Index> culprit_;
  double criterion_ = infinity;
};

}  // namespace jointdiag::matrix
