#pragma once

#include "jointdiag/matrix/normal_equations.hpp"
#include "jointdiag/matrix/search.hpp"

namespace jointdiag::matrix {

/// Levenberg-Marquardt on f = sum_k |M_k - A D_k A^+|^2, with unit columns and D eliminated.
/// It is the likelihood for additive white noise. Only one pass per step depends on K.
template <class Scalar>
class LeastSquares {
  using T = Real<Scalar>;

 public:
  /// `caution` scales the first damping.
  LeastSquares(const MatrixSet<Scalar>& set, Matrix<Scalar> mixing, double caution = 1)
      : set_(set),
        energy_(
            Eigen::Map<const Vector<Scalar>>(set.data, set.count * set.n * set.n).squaredNorm()),
        point_(look(std::move(mixing))),
        damping_(caution * std::min(1.0, point_.misfit / energy_) + 1e-12) {}

  double misfit() const { return point_.misfit; }
  const Matrix<Scalar>& mixing() const { return point_.equations.mixing; }
  Matrix<Scalar> proposal() const { return mixing() + step_; }
  /// What the proposed step is predicted to take off the misfit.
  double gain() const { return gain_; }
  double stiffness() const { return stiffness_; }

  /// Solves for a step, and says whether it will leave less than `negligible` times the
  /// statistical error to gain, or is smaller than `tolerance`.
  bool propose(double negligible, double tolerance, int max_inner_steps = 200) {
    const Matrix<Scalar> gradient = prepare_equations();
    const auto n = static_cast<double>(set_.n);
    // The index is decided by the n unknowns along the weakest direction, not by all n^2.
    const double variance = misfit() / (static_cast<double>(set_.count) * n * n);
    const double allowed = abs2(negligible) * variance * n + abs2(4.0 * epsilon<T>) * energy_;
    // The linear model holds to about the relative size of the step and of the misfit.
    const double trust = std::min(1.0, 30 * misfit() / energy_ + abs2(30 * damping_));
    const double reduction = std::clamp(std::max(trust, allowed / misfit() / 2), 1e-6, 1e-2);
    // A small residual hides a large error where the preconditioner is poor.
    const double stiffness = stiffness_ = point_.equations.stiffness();
    const bool solved = solve_for_step(
        gradient, std::max(reduction * std::min(1.0, 10 / stiffness), 1e-12), max_inner_steps);
    gain_ = 2 * real_dot(gradient, step_);
    const double size = step_.squaredNorm() / n;
    const double left =
        std::min(1.0, std::max(stiffness * (trust + 10 * size), solved ? reduction : 1));
    const bool settled = gain_ * left <= allowed || size <= abs2(tolerance) * n;
    // Damping hides the soft directions too.
    return settled && (damping_ * stiffness * stiffness < 1 || damping_ <= 1e-9) &&
           std::isfinite(gain_);
  }

  /// Tries the proposed step, and says whether it was taken.
  bool advance() {
    Point next = look(proposal());
    if (!(next.misfit < point_.misfit)) {
      damping_ = std::max(growth_ * damping_, 1e-10);
      growth_ *= 2;
      return false;
    }
    const double kept = (point_.misfit - next.misfit) / gain_;
    damping_ = std::max(damping_ * std::max(0.1, 1 - std::pow(2 * kept - 1, 3)), 1e-12);
    growth_ = 4;
    point_ = std::move(next);
    return true;
  }

  /// Whether no step, however short, lowers the misfit any more.
  bool is_stuck() const { return damping_ > 1e6; }

 private:
  struct Point {
    NormalEquations<Scalar> equations;
    Moments<Scalar> moments;  // Its coefficients are conj(D).
    double misfit = infinity;
  };

  Point look(Matrix<Scalar> mixing) const {
    for (Index j = 0; j < set_.n; ++j) mixing.col(j) *= 1 / mixing.col(j).norm();
    const Matrix<Scalar> rows = mixing.adjoint();
    Point point{
        {std::move(mixing), gram(rows), Matrix<Scalar>(set_.n, set_.n), {}, {}, {}, set_.hermitian},
        {},
        infinity};
    Matrix<Scalar>& fitter = point.equations.fitter;
    for (Index at = 0; at < rows.size(); ++at) {
      Scalar& overlap = point.equations.overlaps(at);
      fitter(at) = overlap * set_.mirror(overlap);
      overlap = conjugate(set_.mirror(overlap));
    }
    for (Index j = 0; j < set_.n; ++j) fitter(j, j) += 4 * epsilon<T>;
    invert_in_place(fitter);
    set_.restrict_to_field(fitter);
    const CoefficientRule<Scalar> fitted = [&](Moments<Scalar>& moments, Index first,
                                               Index number) {
      multiply(view(fitter).conjugate(),
               view(moments.diagonals).block(0, first, set_.n, number).conjugate(),
               view(moments.coefficients).block(0, first, set_.n, number));
    };
    point.moments = run_pass(set_, rows, 0, fitted);
    const Matrix<Scalar> diagonals = point.moments.coefficients.conjugate();
    point.misfit = energy_ - real_dot(diagonals, point.moments.diagonals);
    // The short formula cancels, the more so the closer the columns are to each other.
    const double lost = epsilon<T> * (energy_ + diagonals.squaredNorm()) * fitter.norm();
    if (point.misfit < 1e4 * lost)
      point.misfit = explicit_misfit(point.equations.mixing, diagonals);
    if (!std::isfinite(point.misfit)) point.misfit = infinity;
    return point;
  }

  double explicit_misfit(const Matrix<Scalar>& mixing, const Matrix<Scalar>& diagonals) const {
    double sum = 0;
    Matrix<Scalar> scaled(set_.n, set_.n);
    Matrix<Scalar> rest(set_.n, set_.n);
    for (Index k = 0; k < set_.count; ++k) {
      for (Index j = 0; j < set_.n; ++j) scaled.col(j) = mixing.col(j) * diagonals(j, k);
      rest = set_[k];
      multiply(scaled, set_.dagger(mixing), rest, Update::subtract);
      sum += rest.squaredNorm();
    }
    return sum;
  }

  /// Returns the right side: minus the gradient, up to a factor.
  Matrix<Scalar> prepare_equations() {
    auto& [mixing, overlaps, fitter, profiles, block, preconditioner, hermitian] = point_.equations;
    profiles = gram(view(point_.moments.coefficients).conjugate());
    block = overlaps.cwiseProduct(profiles);
    Matrix<Scalar> gradient;
    set_.copy_dagger(point_.moments.weighted, gradient);
    multiply(mixing, block, gradient, Update::subtract);
    for (Index j = 0; j < set_.n; ++j) {
      block(j, j) +=
          static_cast<T>(damping_) * (profiles(j, j) + static_cast<T>(epsilon<T> * energy_));
    }
    preconditioner = block;
    invert_in_place(preconditioner);
    return gradient;
  }

  /// A step needs few digits, so single precision solves for it while the system is easy.
  bool solve_for_step(const Matrix<Scalar>& gradient, double reduction, int max_steps) {
    const T size = gradient.norm();
    if (easy_ && size > 0 && reduction > 1e-8) {
      Matrix<Single<Scalar>> step =
          Matrix<Scalar>(gradient * (1 / size)).template cast<Single<Scalar>>();
      easy_ = point_.equations.template cast<Single<Scalar>>().solve(step, reduction, 15);
      step_ = step.template cast<Scalar>();
      step_ *= size;
      if (easy_) return true;
    }
    step_ = gradient;
    return point_.equations.solve(step_, reduction,
                                  set_.n <= 32 ? max_steps : std::min(max_steps, 60));
  }

  MatrixSet<Scalar> set_;
  double energy_;
  Point point_;
  double damping_;
  Matrix<Scalar> step_;
  double growth_ = 4;  // Of the damping, if the next step fails.
  double gain_ = 0;
  double stiffness_ = 1;
  bool easy_ = set_.n >= 16;
};

/// Iterates a least-squares fit of `set` to its end.
template <class Scalar>
Fit<Scalar> fit_least_squares(const MatrixSet<Scalar>& set, LeastSquares<Scalar>& solver,
                              double negligible, int max_steps, Search<Scalar>& search) {
  const auto record = [&](Matrix<Scalar> mixing) {
    auto estimate = Estimate<Scalar>::from_mixing(std::move(mixing));
    search.record(estimate, run_pass(set.head(1), estimate.rows, 1).energy);
    return estimate;
  };
  for (int step = 0; step < max_steps && !search.is_over() && !solver.is_stuck(); ++step) {
    if (solver.propose(negligible, search.tolerance()))
      return {record(solver.proposal()), {}, true};
    if (solver.advance()) record(solver.mixing());
  }
  return {Estimate<Scalar>::from_mixing(solver.mixing()), {}, solver.is_stuck()};
}

}  // namespace jointdiag::matrix
