#pragma once

#include <memory>
#include "jointdiag/cpd/constraints.hpp"
#include "jointdiag/cpd/contraction.hpp"
#include "jointdiag/cpd/entrywise.hpp"
#include "jointdiag/cpd/mode_solves.hpp"
#include "jointdiag/cpd/observations.hpp"
#include "jointdiag/cpd/row_normals.hpp"

namespace jointdiag::cp {

/// The squared distance from a model to the observed entries, and what every method needs of it.
/// Missing entries are filled in from the model. The distance to the filled tensor then has the
/// right value and gradient at that model and is too large elsewhere, so lowering it is safe.
template <class Scalar>
class Misfit {
 public:
  Misfit(Observations<Scalar>& data, Index rank, Constraints constraints, int n_threads)
      : data_(data),
        constraints_(std::move(constraints)),
        contraction_(data.tensor(), rank, n_threads),
        sums_(Factors<Scalar>(data.tensor().shape, rank).entries) {
    if (data.observed() != nullptr) {
      row_normals_ = std::make_unique<RowNormals<Scalar>>(data.tensor().shape, data.observed(),
                                                          rank, n_threads);
    }
  }

  Observations<Scalar>& data() const { return data_; }
  const Constraints& constraints() const { return constraints_; }
  Contraction<Scalar>& contraction() { return contraction_; }

  /// Evaluates `factors`. The other functions must be given the factors last evaluated.
  double value(const Factors<Scalar>& factors) {
    gramians_.update(factors);
    return value_from_gramians(factors);
  }

  /// Evaluates `factors` after solving for each of their first `n_modes` modes in turn. It may be
  /// given any factors. With missing entries, `shrink` pulls what they leave open towards zero.
  double sweep(Factors<Scalar>& factors, Index n_modes, bool shrink = false) {
    gramians_.update(factors);
    for (Index mode = 0; mode < n_modes; ++mode) solve_mode(factors, mode, shrink);
    return value_from_gramians(factors);
  }

  /// Replaces one factor by the best one for the others; within bounds, by a better one.
  void solve_mode(Factors<Scalar>& factors, Index mode, bool shrink = false) {
    if (constraints_.fixed[mode]) return;
    const double value = row_normals_ ? fill_in(factors) : 0;
    mode_descent(factors, mode, sums_);
    if (row_normals_) use_row_normals(factors, mode, value, shrink);
    const auto rows = factors.part(factors.entries, mode);
    if (!constraints_.nonnegative) {
      solve_rows(normal_, factors.rank(), factors.part(sums_, mode), rows);
    } else if constexpr (!is_complex<Scalar>) {
      descend_within_bounds(normal_, factors.rank(), factors.part(sums_, mode), rows);
    }
    gramians_.update(factors, mode);
  }

  /// Minus half the gradient.
  void descent(const Factors<Scalar>& factors, Matrix<Scalar>& result) {
    result.setZero(factors.height(), factors.entries.cols());
    for (Index mode = 0; mode < factors.order(); ++mode) {
      if (!constraints_.fixed[mode]) mode_descent(factors, mode, result);
    }
  }

  const Gramians<Scalar>& gramians() const { return gramians_; }

  /// Changes of the last value below this are rounding errors.
  double resolution() const { return resolution_; }

  /// The norm of the weights over that of the model: large if components cancel each other.
  double cancellation() const {
    const double model = std::max(energies_.model, unit_roundoff * energies_.components);
    return model > 0 ? std::sqrt(energies_.components / model) : 1;
  }

  /// Whether nothing but rounding errors is left of a value.
  bool is_exact(double value) const { return value <= abs2(exact_level) * data_.energy(); }

  /// Whether a value is too small for any other start to matter.
  bool is_nearly_exact(double value) const { return value <= unit_roundoff * data_.energy(); }

 private:
  static constexpr double unit_roundoff = epsilon<Scalar>;
  static constexpr double exact_level = 64 * unit_roundoff;

  double value_from_gramians(const Factors<Scalar>& factors) {
    energies_ = gramians_.energies();
    const double magnitude = std::max(data_.energy(), energies_.components);
    // The short formula subtracts terms of this magnitude, so it serves only while digits are left.
    const double reliable = 64 * std::sqrt(unit_roundoff) * magnitude;
    const bool complete = data_.observed() == nullptr;
    if (complete && !(last_value_ < reliable)) {
      last_value_ = data_.energy() - 2 * inner_product(factors) + energies_.model;
      resolution_ = 8 * unit_roundoff * magnitude;
      if (last_value_ >= reliable) return last_value_;
    }
    last_value_ = complete ? distance(factors) : fill_in(factors);
    resolution_ =
        4 * unit_roundoff * (std::sqrt(last_value_ * magnitude) + 16 * unit_roundoff * magnitude);
    return last_value_;
  }

  double inner_product(const Factors<Scalar>& factors) {
    const Index mode = contraction_.cheapest_mode(factors);
    contraction_.contract(factors, mode, sums_);
    const auto part = factors.part(factors.entries, mode);
    return real_dot(part.data, factors.part(sums_, mode).data, part.rows * part.cols);
  }

  double distance(const Factors<Scalar>& factors) {
    const Scalar* const entries = data_.tensor().data;
    return distance_by_entries(contraction_.halves(), factors,
                               [&](Scalar* model, Index offset, Index size) {
                                 add_scaled(model, entries + offset, -1, size);
                               });
  }

  double fill_in(const Factors<Scalar>& factors) {
    contraction_.forget();
    return distance_by_entries(contraction_.halves(), factors,
                               [&](Scalar* EIGEN_RESTRICT model, Index offset, Index size) {
                                 const std::uint8_t* EIGEN_RESTRICT seen =
                                     data_.observed() + offset;
                                 Scalar* EIGEN_RESTRICT entries = data_.guesses() + offset;
                                 for (Index i = 0; i < size; ++i) {
                                   const auto kept = static_cast<Real<Scalar>>(seen[i]);
                                   entries[i] = kept * entries[i] + (1 - kept) * model[i];
                                   model[i] -= entries[i];
                                 }
                               });
  }

  /// Also leaves the mode's normal matrix in `normal_`.
  void mode_descent(const Factors<Scalar>& factors, Index mode, Matrix<Scalar>& result) {
    contraction_.contract(factors, mode, result);
    gramians_.product(normal_, mode);
    negated_ = -normal_;
    transform_mode(factors, mode, negated_, factors.entries, result, true);
  }

  /// Replaces the shared normal matrix by one for each row. A row may have too few observations to
  /// outweigh their noise, and least squares would blow it up; so its steps are braked, or it is
  /// shrunk, by the ridge of a Gaussian prior with the spread of each column.
  void use_row_normals(const Factors<Scalar>& factors, Index mode, double value, bool shrink) {
    const Index rank = factors.rank();
    const Vector<Scalar> complete = normal_.diagonal();
    row_normals_->compute(factors, mode, normal_);
    const double noise = value / static_cast<double>(data_.n_observed());
    for (Index r = 0; r < rank; ++r) {
      const double spread =
          gramians_.squared_norm(mode, r) / static_cast<double>(factors.length(mode));
      const double typical = data_.observed_share() * std::real(complete(r));
      const double prior = spread > 0 ? (shrink ? 10 : 30) * noise / spread : 0;
      const auto ridge = static_cast<Real<Scalar>>(std::min(prior, 0.3 * typical));
      // Even exact data has the noise of rounding.
      const auto brake = static_cast<Real<Scalar>>(std::sqrt(unit_roundoff) * typical);
      for (Index i = 0; i < factors.length(mode); ++i) {
        const Index column = factors.offset(mode) + i;
        normal_(r, i * rank + r) += ridge + brake;
        if (shrink) sums_(r, column) -= ridge * factors.entries(r, column);
      }
    }
  }

  Observations<Scalar>& data_;
  Constraints constraints_;
  Contraction<Scalar> contraction_;
  std::unique_ptr<RowNormals<Scalar>> row_normals_;
  Gramians<Scalar> gramians_;
  typename Gramians<Scalar>::Energies energies_;
  Matrix<Scalar> sums_;
  Matrix<Scalar> normal_;
  Matrix<Scalar> negated_;
  double last_value_ = std::numeric_limits<double>::infinity();
  double resolution_ = 0;
};

}  // namespace jointdiag::cp
