#pragma once

#include "jointdiag/cpd/factors.hpp"

namespace jointdiag {

/// The factor of `mode` equals that of `source`, or its conjugate. A source is not itself tied.
struct Tie {
  Index mode;
  Index source;
  bool conjugate;
};

namespace cp {

/// Where the factors may go.
struct Constraints {
  std::vector<bool> fixed;  ///< For each mode.
  bool nonnegative = false;
  std::vector<Tie> ties;

  explicit Constraints(Index order) : fixed(order, false) {}

  /// Brings the factors back into bounds after a step.
  template <class Scalar>
  void clip(Factors<Scalar>& factors) const {
    if constexpr (!is_complex<Scalar>) {
      for (Index mode = 0; nonnegative && mode < factors.order(); ++mode) {
        if (fixed[mode]) continue;
        const auto part = factors.part(factors.entries, mode);
        for (Index i = 0; i < part.rows * part.cols; ++i) {
          part.data[i] = std::max<Scalar>(part.data[i], 0);
        }
      }
    }
  }
};

/// The steps that the constraints allow from given factors: a subspace over the real numbers.
template <class Scalar>
class AllowedSteps {
 public:
  /// An entry at its bound is held there if `descent` would push it across.
  AllowedSteps(const Constraints& constraints, const Factors<Scalar>& factors,
               const Matrix<Scalar>& descent)
      : constraints_(constraints), layout_(factors) {
    for (Index i = 0; constraints.nonnegative && i < descent.size(); ++i) {
      if (std::real(factors.entries(i)) <= 0 && std::real(descent(i)) < 0) held_.push_back(i);
    }
  }

  /// The orthogonal projection.
  void project(Matrix<Scalar>& step) const {
    for (const Index i : held_) step(i) = 0;
    for (Index mode = 0; mode < layout_.order(); ++mode) {
      const auto part = layout_.part(step, mode);
      if (constraints_.fixed[mode]) std::fill_n(part.data, part.rows * part.cols, Scalar(0));
    }
    if (!constraints_.ties.empty()) average_ties(step);
  }

 private:
  void average_ties(Matrix<Scalar>& step) const {
    const auto& ties = constraints_.ties;
    const auto for_tied_entries = [&](const auto& visit) {
      for (const Tie& tie : ties) {
        const auto source = layout_.part(step, tie.source);
        Scalar* const tied = layout_.part(step, tie.mode).data;
        for (Index i = 0; i < source.rows * source.cols; ++i) visit(tie, source.data[i], tied[i]);
      }
    };
    Matrix<Real<Scalar>> group_sizes = Matrix<Real<Scalar>>::Ones(layout_.order(), 1);
    for (const Tie& tie : ties) ++group_sizes(tie.source);
    for_tied_entries([](const Tie& tie, Scalar& source, Scalar tied) {
      source += tie.conjugate ? conjugate(tied) : tied;
    });
    for (Index mode = 0; mode < layout_.order(); ++mode) {
      const auto part = layout_.part(step, mode);
      for (Index i = 0; i < part.rows * part.cols; ++i) part.data[i] /= group_sizes(mode);
    }
    for_tied_entries([](const Tie& tie, Scalar source, Scalar& tied) {
      tied = tie.conjugate ? conjugate(source) : source;
    });
  }

  const Constraints& constraints_;
  const Factors<Scalar>& layout_;
  std::vector<Index> held_;
};

}  // namespace cp
}  // namespace jointdiag
