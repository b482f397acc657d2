#pragma once

#include "jointdiag/matrix/definite_route.hpp"
#include "jointdiag/matrix/hard_sets.hpp"
#include "jointdiag/matrix/noise_model.hpp"
#include "jointdiag/matrix/noisy_likelihood.hpp"
#include "jointdiag/matrix/sensor_noise_test.hpp"

namespace jointdiag::matrix {

/// The default solver. It sorts the components out on a few matrices, decides there what kind of
/// noise the set has, and gives the whole set only the few steps of the criterion that fits it.
template <class Scalar>
class AutomaticSolver {
  using Point = SimultaneousPoint<Scalar>;

  static constexpr double roughly = 1;  // Shares of the statistical error.
  static constexpr double closely = 0.1;

 public:
  AutomaticSolver(const MatrixSet<Scalar>& set, const double* weights, Refinement wanted,
                  std::optional<Estimate<Scalar>> init, Search<Scalar>& search)
      : set_(set), weights_(weights), wanted_(wanted), init_(std::move(init)), search_(search) {}

  Fit<Scalar> solve() {
    if (auto fit = resume()) return std::move(*fit);
    const auto start = init_ ? init_ : definite_start(set_, random_);
    const bool likely = wanted_ == Refinement::likelihood ||
                        (wanted_ == Refinement::automatic && start && all_definite(set_.head(2)));
    if (likely && start) {
      if (auto fit = solve_definite(*start)) return std::move(*fit);
    }
    return solve_general(start);
  }

  Refinement refinement() const { return used_; }
  /// Whether the noise leaves some components undetermined.
  bool is_swamped() const { return swamped_ && used_ == Refinement::least_squares; }

 private:
  bool allows_least_squares() const {
    return wanted_ == Refinement::automatic || wanted_ == Refinement::least_squares;
  }

  /// A start near the solution of a refinement must not be led away by the criteria before it.
  std::optional<Fit<Scalar>> resume() {
    if (!init_ || !allows_least_squares()) return std::nullopt;
    Fit<Scalar> fit{*init_, {}, false};
    measure_all(set_, fit);
    const bool definite = all_definite(set_.head(2));
    if (definite && sensor_noise(set_, fit).is_likely && all_definite(set_)) {
      NoisyLikelihood<Scalar> solver(set_, weights_);
      solver.start_at(fit.estimate);
      if (auto noisy = solver.distance() < 1 ? finish_noisy(solver) : std::nullopt) return noisy;
    }
    return refine_by_least_squares(set_, fit, definite, false);
  }

  /// Empty if some matrix is not definite after all.
  std::optional<Fit<Scalar>> solve_definite(const Estimate<Scalar>& start) {
    const auto sample = init_ ? set_ : leading_sample(set_);
    const bool whole = sample.count == set_.count;
    const Pace close{search_.negligible(closely)};
    auto fit = Likelihood(sample, weights_).run(start, whole ? close : Pace::rough(), search_);
    if (!fit) return std::nullopt;
    measure_all(sample, *fit);
    const SensorNoise noise = sensor_noise(sample, *fit);
    if (!noise.is_clear()) {
      if (auto refined = refine_by_least_squares(sample, *fit, true, true)) return refined;
    }
    if (noise.is_clear() || (noise.is_likely && whole)) {
      if (auto noisy = fit_with_noise(fit->estimate)) return noisy;
    }
    if (!whole) {
      fit = Likelihood(set_, weights_).run(fit->estimate, close, search_);
    }
    // A singular matrix draws the likelihood into a pit, which takes many steps.
    if (!fit || (search_.n_iterations() > 20 && !all_definite(set_))) return std::nullopt;
    used_ = Refinement::likelihood;
    if (whole || noise.is_clear()) return fit;
    measure_all(set_, *fit);  // Weak noise shows only in the whole set.
    auto noisy = sensor_noise(set_, *fit).is_clear() ? fit_with_noise(fit->estimate) : std::nullopt;
    return noisy ? noisy : fit;
  }

  SensorNoise sensor_noise(const MatrixSet<Scalar>& sample, const Fit<Scalar>& fit) const {
    const bool may_model =
        wanted_ == Refinement::automatic && sample.count > 2 && !search_.is_over();
    return may_model ? test_sensor_noise(sample, fit) : SensorNoise();
  }

  std::optional<Fit<Scalar>> fit_with_noise(const Estimate<Scalar>& start) {
    if (!all_definite(set_)) return std::nullopt;
    NoisyLikelihood<Scalar> solver(set_, weights_);
    solver.start_from_differences(start, random_, search_.aside());
    return finish_noisy(solver);
  }

  std::optional<Fit<Scalar>> finish_noisy(NoisyLikelihood<Scalar>& solver) {
    auto noisy = solver.run(search_);
    if (noisy) used_ = Refinement::noisy_likelihood;
    return noisy;
  }

  Fit<Scalar> solve_general(const std::optional<Estimate<Scalar>>& start) {
    const Index wanted = std::max<Index>(8, 128 / set_.n);
    if (!init_ && set_.count >= 3 * wanted) {
      const Matrix<Scalar> combinations =
          combine(set_, wanted, set_.count > 2 * set_.n ? 1 : 0, random_);
      const auto sketch = set_.like(combinations);
      Point point = first_point(sketch, start);
      descend(sketch, point, false, search_);
      if (auto fit = refine_by_least_squares(sketch, point)) return std::move(*fit);
      return solve_whole(Point(set_, std::move(point.fit.estimate)));
    }
    return solve_whole(first_point(set_, start));
  }

  Fit<Scalar> solve_whole(Point point) {
    if (!init_ && point.largest >= 0.1 && point.quality.level > 1e-2)
      keep_better(point, principal_point(set_));
    descend(set_, point, true, search_);
    if (auto fit = refine_by_least_squares(set_, point)) return std::move(*fit);
    used_ = Refinement::none;
    polish(set_, point, search_.negligible(closely / 4), 4, search_);
    if (point.fit.converged || search_.is_over()) return std::move(point.fit);
    // The simultaneous step has no stable fixed point on a set far from diagonalizable.
    return run_sweeps(MatrixMethod::c_cluja, StepRule::quintic, set_, point.fit.estimate.rows,
                      search_);
  }

  Point first_point(const MatrixSet<Scalar>& set, const std::optional<Estimate<Scalar>>& start) {
    if (start) return {set, *start};
    const Matrix<Scalar> pair = combine(set, 2, 0, random_);
    auto pencil = pencil_start(set.like(pair));
    return pencil ? Point(set, std::move(*pencil)) : principal_point(set);
  }

  Point principal_point(const MatrixSet<Scalar>& set) const {
    return {set, Estimate<Scalar>::from_rows(preconditioner(set))};
  }

  std::optional<Fit<Scalar>> refine_by_least_squares(const MatrixSet<Scalar>& sample,
                                                     Point& point) {
    // An exact set is still converging here, and its residual says nothing about noise.
    if (point.largest < 0.1) polish(sample, point, roughly, 1, search_);
    point.fit.converged = false;
    return refine_by_least_squares(sample, point.fit, false, true);
  }

  std::optional<Fit<Scalar>> refine_by_least_squares(const MatrixSet<Scalar>& sample,
                                                     const Fit<Scalar>& fit, bool definite,
                                                     bool may_move) {
    auto solver = try_least_squares(sample, fit, definite, may_move);
    auto refined = solver ? finish_least_squares(sample, *solver) : std::nullopt;
    if (refined && definite && wanted_ == Refinement::automatic && sample.count > 2) {
      // Least squares would give up all the other covariances to fit one large artefact.
      const double allowed =
          2 * static_cast<double>(sample.count) / static_cast<double>(sample.count - 2);
      if (typical_divergence(sample, refined->estimate) >
          allowed * typical_divergence(sample, fit.estimate))
        return std::nullopt;
    }
    if (refined) used_ = Refinement::least_squares;
    return refined;
  }

  /// A least-squares fit under way, if the noise is additive or the caller asked for one.
  std::optional<LeastSquares<Scalar>> try_least_squares(const MatrixSet<Scalar>& sample,
                                                        const Fit<Scalar>& fit, bool definite,
                                                        bool may_move) {
    if (!allows_least_squares() || search_.is_over()) return std::nullopt;
    const Quality quality(fit);
    merit_limit_ = quality.merit + 12;
    if (wanted_ == Refinement::least_squares) return LeastSquares(sample, fit.estimate.mixing);
    if (sample.count <= 2 || quality.level <= Search<Scalar>::default_tolerance)
      return std::nullopt;

    const double goal = misfit_to_beat(sample, fit, definite);
    if (!(goal > 0)) return std::nullopt;
    LeastSquares solver(sample, fit.estimate.mixing, may_move ? 1 : 0);
    if (wins(sample, fit, goal, may_move, solver)) return solver;
    // The fit may have taken noise for a component, and so be a poor start.
    if (definite || !may_move || solver.stiffness() < 1e3) return std::nullopt;
    solver = LeastSquares(sample, random_mixing(sample, random_));
    return wins(sample, fit, goal, true, solver) ? std::optional(std::move(solver)) : std::nullopt;
  }

  /// Empty if the fit degenerates into components that cancel each other.
  std::optional<Fit<Scalar>> finish_least_squares(const MatrixSet<Scalar>& sample,
                                                  LeastSquares<Scalar>& solver) {
    const bool whole = sample.count == set_.count;
    if (!whole) {
      solver = LeastSquares(
          set_, fit_least_squares(sample, solver, 0.5 * std::sqrt(static_cast<double>(set_.n)), 20,
                                  search_)
                    .estimate.mixing);
    }
    Fit<Scalar> fit =
        fit_least_squares(set_, solver, search_.negligible(2 * closely), 150, search_);
    measure_all(set_, fit);
    const bool hard = set_.count > 2 && is_hard(solver, fit);
    if (hard && !init_)
      restart_least_squares(set_, solver, fit, search_.negligible(2 * closely), random_, search_);
    measure_all(set_, fit);
    const double share = static_cast<double>(set_.count) / static_cast<double>(sample.count);
    const bool sound = Quality(fit).merit < merit_limit_ + std::log(share);
    if (!fit.estimate.is_finite() || (wanted_ == Refinement::automatic && !sound))
      return std::nullopt;
    swamped_ = hard && !(predicted_leak(set_, fit.estimate, solver.misfit(), random_) < 0.1);
    return fit;
  }

  MatrixSet<Scalar> set_;
  const double* weights_;
  Refinement wanted_;
  std::optional<Estimate<Scalar>> init_;
  Search<Scalar>& search_;
  Random random_;
  Refinement used_ = Refinement::none;
  double merit_limit_ = infinity;
  bool swamped_ = false;
};

}  // namespace jointdiag::matrix
