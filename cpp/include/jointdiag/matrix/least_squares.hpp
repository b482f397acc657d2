#pragma once

#include "jointdiag/matrix/search.hpp"
#include "jointdiag/optimize/conjugate_gradients.hpp"

namespace jointdiag::matrix {

/// Levenberg-Marquardt on f = sum_k |M_k - A D_k A^+|^2, with unit columns and D eliminated.
/// It is the likelihood for additive white noise. Only one pass per step depends on K.
template <class Scalar>
class LeastSquares {
  using T = Real<Scalar>;

 public:
  LeastSquares(const MatrixSet<Scalar>& set, Matrix<Scalar> mixing)
      : set_(set),
        energy_(
            Eigen::Map<const Vector<Scalar>>(set.data, set.count * set.n * set.n).squaredNorm()),
        point_(look(std::move(mixing))),
        damping_(std::min(1.0, point_.misfit / energy_) + 1e-12) {}

  double misfit() const { return point_.misfit; }
  const Matrix<Scalar>& mixing() const { return point_.mixing; }
  Matrix<Scalar> proposal() const { return point_.mixing + solver_.solution; }
  /// What the proposed step is predicted to take off the misfit.
  double gain() const { return gain_; }

  /// Solves for a step, and says whether it will leave less than `negligible` times the
  /// statistical error to gain, or is smaller than `tolerance`.
  bool propose(double negligible, double tolerance) {
    prepare_model();
    const auto n = static_cast<double>(set_.n);
    // The index is decided by the n unknowns along the weakest direction, not by all n^2.
    const double variance = point_.misfit / (static_cast<double>(set_.count) * n * n);
    const double allowed = abs2(negligible) * variance * n + abs2(4.0 * epsilon<T>) * energy_;
    const double first_guess = 2 * real_dot(gradient_, product(gradient_, preconditioner_));
    // The linear model holds to about the relative size of the step and of the misfit.
    const double trust = std::min(1.0, 30 * point_.misfit / energy_ + abs2(30 * damping_));
    const double reduction = std::clamp(std::max(trust, allowed / first_guess / 4), 1e-6, 1e-2);
    const bool solved = solver_.solve(
        gradient_, [&](const auto& x, auto& y) { apply_hessian(x, y); },
        [&](const auto& x, auto& y) { multiply(x, preconditioner_, y); }, reduction,
        max_inner_steps());
    gain_ = 2 * real_dot(gradient_, solver_.solution);
    const double size = solver_.solution.squaredNorm() / n;
    // A small residual hides a large error where the preconditioner is poor.
    const double stiffness = std::max(1.0, static_cast<double>(solver_.n_steps) / 8);
    const double left =
        std::min(1.0, std::max(trust + 30 * size, reduction * std::pow(stiffness, 4)));
    const bool settled = gain_ * (solved ? left : 1) <= allowed || size <= abs2(tolerance) * n;
    return settled && damping_ < 1e-2 && std::isfinite(gain_);
  }

  /// Tries the proposed step, and says whether it was taken.
  bool advance() {
    Point next = look(proposal());
    if (!(next.misfit < point_.misfit)) {
      damping_ = std::max(30 * damping_, 1e-7);
      return false;
    }
    const double kept = (point_.misfit - next.misfit) / gain_;
    damping_ = std::max(damping_ * (kept > 0.7 ? 0.1 : kept > 0.3 ? 0.5 : 2), 1e-12);
    point_ = std::move(next);
    return true;
  }

  /// Whether no step, however short, lowers the misfit any more.
  bool is_stuck() const { return damping_ > 1e6; }

 private:
  struct Point {
    Matrix<Scalar> mixing;
    Matrix<Scalar> overlaps;  // V = A^+ conj(c(A)).
    Matrix<Scalar> fitter;    // Z^-1, which gives D from the diagonals of A^H M conj(c(A)).
    Moments<Scalar> moments;  // Its coefficients are conj(D).
    double misfit = infinity;
  };

  int max_inner_steps() const { return set_.n <= 32 ? 200 : 60; }

  Point look(Matrix<Scalar> mixing) const {
    for (Index j = 0; j < set_.n; ++j) mixing.col(j) /= mixing.col(j).norm();
    const Matrix<Scalar> rows = mixing.adjoint();
    Point point{std::move(mixing), gram(rows), Matrix<Scalar>(set_.n, set_.n), {}, infinity};
    for (Index at = 0; at < rows.size(); ++at) {
      const Scalar overlap = point.overlaps(at);
      point.fitter(at) = overlap * set_.mirror(overlap);
      point.overlaps(at) = conjugate(set_.mirror(overlap));
    }
    point.fitter.diagonal().array() += 4 * epsilon<T>;
    invert_in_place(point.fitter);
    set_.restrict_to_field(point.fitter);
    const CoefficientRule<Scalar> fitted = [&](Moments<Scalar>& moments, Index first,
                                               Index number) {
      multiply(view(point.fitter).conjugate(),
               view(moments.diagonals.middleCols(first, number)).conjugate(),
               moments.coefficients.middleCols(first, number));
    };
    point.moments = run_pass(set_, rows, 0, fitted);
    const Matrix<Scalar> diagonals = point.moments.coefficients.conjugate();
    point.misfit = energy_ - real_dot(diagonals, point.moments.diagonals);
    // The short formula cancels, the more so the closer the columns are to each other.
    const double lost =
        epsilon<T> * (energy_ + diagonals.squaredNorm()) * std::sqrt(point.fitter.squaredNorm());
    if (point.misfit < 1e4 * lost) point.misfit = explicit_misfit(point.mixing, diagonals);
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

  void prepare_model() {
    profiles_ = gram(view(point_.moments.coefficients).conjugate());
    block_ = point_.overlaps.cwiseProduct(profiles_);
    gradient_ = point_.moments.weighted.transpose();
    if (set_.hermitian) gradient_ = gradient_.conjugate();
    multiply(point_.mixing, block_, gradient_, Update::subtract);
    const T weakest = epsilon<T> * profiles_.diagonal().real().maxCoeff();
    for (Index j = 0; j < set_.n; ++j) {
      block_(j, j) += static_cast<T>(damping_) * (profiles_(j, j) + weakest);
    }
    preconditioner_ = block_;
    invert_in_place(preconditioner_);
    for (auto& matrix : scratch_) matrix.resize(set_.n, set_.n);
  }

  /// H(x) = x P + A (T^+ o Gamma + (X Gamma) o V), with T = A^H x and X = -2 Z^-1 (T o V^T).
  void apply_hessian(const Matrix<Scalar>& x, Matrix<Scalar>& image) {
    auto& [projected, first, second] = scratch_;
    multiply(adjoint(point_.mixing), x, projected);
    // V is Hermitian, so its transpose is its conjugate.
    first = projected.cwiseProduct(point_.overlaps.conjugate()) * T(-2);
    set_.restrict_to_field(first);
    multiply(point_.fitter, first, second);
    multiply(second, profiles_, first);
    second = projected.transpose();
    if (set_.hermitian) second = second.conjugate();
    first = second.cwiseProduct(profiles_) + first.cwiseProduct(point_.overlaps);
    multiply(x, block_, image);
    multiply(point_.mixing, first, image, Update::add);
  }

  MatrixSet<Scalar> set_;
  double energy_;
  Point point_;
  double damping_;
  double gain_ = 0;
  Matrix<Scalar> profiles_;  // Gamma = D^T conj(D).
  Matrix<Scalar> block_;     // P = V o Gamma, damped.
  Matrix<Scalar> preconditioner_;
  Matrix<Scalar> gradient_;
  std::array<Matrix<Scalar>, 3> scratch_;
  ConjugateGradients<Matrix<Scalar>> solver_;
};

/// Iterates a least-squares fit of `set` to its end.
template <class Scalar>
Fit<Scalar> fit_least_squares(const MatrixSet<Scalar>& set, LeastSquares<Scalar>& solver,
                              double negligible, int max_steps, Search<Scalar>& search) {
  const auto record = [&](Matrix<Scalar> mixing) {
    auto estimate = Estimate<Scalar>::from_mixing(std::move(mixing));
    search.record(estimate, run_pass(set.head(2), estimate.rows, 2).energy);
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
