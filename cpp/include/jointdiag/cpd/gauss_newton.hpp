#pragma once

#include "jointdiag/cpd/misfit.hpp"
#include "jointdiag/optimize/conjugate_gradients.hpp"

namespace jointdiag::cp {

/// The Gauss-Newton matrix H of a complete tensor. The Gram matrices of the factors determine it,
/// so its products never touch the tensor.
template <class Scalar>
class Curvature {
 public:
  /// Takes the factors that `gramians` describe, and scales H by `share`.
  void linearize(const Factors<Scalar>& factors, const Gramians<Scalar>& gramians, double share) {
    const Index order = factors.order();
    factors_ = &factors;
    blocks_.resize(order * order);
    damped_.resize(order);
    inverses_.resize(order);
    overlaps_.resize(order);
    for (Index mode = 0; mode < order; ++mode) {
      for (Index other = 0; other <= mode; ++other) {
        gramians.product(block(mode, other), mode, other);
        if (share != 1) block(mode, other) *= static_cast<Real<Scalar>>(share);
      }
    }
  }

  /// From now on, `apply` and `precondition` stand for H + damping D. D is diagonal, and follows
  /// the diagonal of H, so that strong components do not freeze weak ones; but only so far, or
  /// the steps of vanishing ones would have no bound.
  void damp(double damping) {
    const Index rank = factors_->rank();
    scales_.setZero(factors_->height(), factors_->order());
    for (Index mode = 0; mode < factors_->order(); ++mode) {
      damped_[mode] = block(mode, mode);
      for (Index r = 0; r < rank; ++r) scales_(r, mode) = std::real(damped_[mode](r, r));
      const Real<Scalar> largest = *std::max_element(&scales_(0, mode), &scales_(0, mode) + rank);
      for (Index r = 0; r < rank; ++r) {
        scales_(r, mode) = std::clamp(10 * scales_(r, mode), largest / 10000, largest);
        damped_[mode](r, r) += static_cast<Real<Scalar>>(damping) * scales_(r, mode);
      }
      inverses_[mode] = damped_[mode];
      invert_semidefinite(inverses_[mode]);
    }
  }

  /// The inner product of a step with D times itself.
  double energy(const Matrix<Scalar>& step) const {
    const Matrix<Real<Scalar>> norms = factors_->squared_norms(step);
    return real_dot(norms, scales_);
  }

  /// D step.
  const Matrix<Scalar>& scaled(const Matrix<Scalar>& step) {
    scaled_ = step;
    factors_->scale(scaled_, scales_);
    return scaled_;
  }

  void apply(const Matrix<Scalar>& step, Matrix<Scalar>& result) {
    const Factors<Scalar>& factors = *factors_;
    for (Index mode = 0; mode < factors.order(); ++mode) {
      overlap(factors, factors.entries, step, mode, overlaps_[mode]);
    }
    for (Index mode = 0; mode < factors.order(); ++mode) {
      couple(mode);
      transform_mode(factors, mode, damped_[mode], step, result);
      transform_mode(factors, mode, coupling_, factors.entries, result, true);
    }
  }

  /// Solves with the diagonal block of each mode.
  void precondition(const Matrix<Scalar>& residual, Matrix<Scalar>& result) const {
    for (Index mode = 0; mode < factors_->order(); ++mode) {
      transform_mode(*factors_, mode, inverses_[mode], residual, result);
    }
  }

 private:
  Matrix<Scalar>& block(Index a, Index b) {
    return blocks_[std::max(a, b) * factors_->order() + std::min(a, b)];
  }

  void couple(Index mode) {
    using P = Pack<Scalar>;
    coupling_.setZero(factors_->height(), factors_->rank());
    Scalar* const sums = coupling_.data();
    for (Index other = 0; other < factors_->order(); ++other) {
      if (other == mode) continue;
      const Scalar* const weights = block(mode, other).data();
      const Scalar* const overlaps = overlaps_[other].data();
      for (Index at = 0, end = coupling_.size(); at < end; at += P::width) {
        multiply_add(P::load(weights + at), P::load(overlaps + at), P::load(sums + at))
            .store(sums + at);
      }
    }
  }

  const Factors<Scalar>* factors_ = nullptr;
  std::vector<Matrix<Scalar>> blocks_;  ///< Products of the Gram matrices without two modes.
  std::vector<Matrix<Scalar>> damped_;
  std::vector<Matrix<Scalar>> inverses_;
  std::vector<Matrix<Scalar>> overlaps_;
  Matrix<Scalar> coupling_;
  Matrix<Real<Scalar>> scales_;  ///< D, for each component and mode.
  Matrix<Scalar> scaled_;
};

/// Damped Gauss-Newton steps, by conjugate gradients.
template <class Scalar>
class GaussNewton {
 public:
  explicit GaussNewton(Misfit<Scalar>& misfit) : misfit_(misfit) {}

  /// Takes the factors last evaluated, which must stay in place while steps are sought.
  void linearize(const Factors<Scalar>& factors) {
    factors_ = &factors;
    misfit_.descent(factors, descent_);
    allowed_.emplace(misfit_.constraints(), factors, descent_);
    allowed_->project(descent_);
    curvature_.linearize(factors, misfit_.gramians(), misfit_.data().observed_share());
  }

  /// Finds `step()`, and returns the decrease that the linearized model predicts for it.
  double solve(double damping) {
    curvature_.damp(damping);
    const bool complete = misfit_.data().observed() == nullptr;
    if (complete) {
      solve_complete(descent_);
    } else {
      solve_incomplete(damping);
    }
    const auto& solver = complete ? inner_ : outer_;
    step_ = &solver.solution;
    step_energy_ = curvature_.energy(*step_);
    return real_dot(*step_, descent_) + real_dot(*step_, solver.remainder) + damping * step_energy_;
  }

  const Matrix<Scalar>& step() const { return *step_; }
  /// The squared length of the step, as the damping measures it.
  double step_energy() const { return step_energy_; }

 private:
  using Step = Matrix<Scalar>;

  void solve_complete(const Step& right_side) {
    const auto apply = [&](const Step& step, Step& result) {
      check_interrupt();
      curvature_.apply(step, result);
      allowed_->project(result);
    };
    const auto precondition = [&](const Step& residual, Step& result) {
      curvature_.precondition(residual, result);
      allowed_->project(result);
    };
    inner_.solve(right_side, apply, precondition, 1e-4, 15);
  }

  /// Products with the true matrix take four passes each. The complete tensor's takes none and
  /// differs little, so solving with it makes a preconditioner that leaves only a few of them.
  void solve_incomplete(double damping) {
    const auto apply = [&](const Step& step, Step& result) {
      observed_curvature(misfit_.contraction().halves(), misfit_.data().observed(), *factors_, step,
                         result);
      add_scaled(result, curvature_.scaled(step), damping);
      allowed_->project(result);
    };
    const auto precondition = [&](const Step& residual, Step& result) {
      solve_complete(residual);
      result = inner_.solution;
    };
    outer_.solve(descent_, apply, precondition, 1e-2, 6);
  }

  Misfit<Scalar>& misfit_;
  const Factors<Scalar>* factors_ = nullptr;
  Curvature<Scalar> curvature_;
  std::optional<AllowedSteps<Scalar>> allowed_;
  Step descent_;
  ConjugateGradients<Step> inner_;
  ConjugateGradients<Step> outer_;
  const Step* step_ = nullptr;
  double step_energy_ = 0;
};

}  // namespace jointdiag::cp
