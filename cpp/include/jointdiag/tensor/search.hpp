#pragma once

#include "jointdiag/cpd/decompose.hpp"
#include "jointdiag/tensor/reliability.hpp"
#include "jointdiag/tensor/sweeps.hpp"

namespace jointdiag::sets {

/// The default solver, for sets of matrices or of tensors: starts, sweeps and a least-squares fit
/// on the core, then a finish on the whole set.
template <class Scalar>
class Search {
 public:
  Search(const TensorView<Scalar>& set, const Subspaces<Scalar>& subspaces,
         TensorStructure structure, std::optional<double> tolerance, Progress<Scalar>& progress)
      : set_(set),
        bases_(subspaces.bases),
        rank_(subspaces.rank),
        structure_(structure),
        tolerance_(tolerance),
        progress_(progress),
        n_threads_(progress.n_threads),
        reduced_(set, bases_, adjoints(bases_), n_threads_) {
    // The members of the set span at most N dimensions too.
    if (set.shape[0] > 2 * rank_ + 2) {
      const Matrix<Scalar> basis = sketch_basis(core(), 0, rank_ + 2, n_threads_);
      reduced_.core = mode_product(core(), 0, adjoint(basis), n_threads_);
    }
  }

  /// `init` is empty, or the diagonalizers to start from.
  void search_core(const ModeMatrices<Scalar>& init) {
    const bool is_final = core().shape == set_.shape;
    for (int attempt = init.empty() ? 0 : -1; attempt < max_starts; ++attempt) {
      Model<Scalar> model = swept(attempt < 0 ? given_start(init) : algebraic_start(attempt));
      const bool trusted =
          fit(core(), &reduced_.projections, model, is_final ? tolerance_ : 1e-6, 100);
      const bool first = best_.factors.empty();
      const bool confirmed = !first && std::abs(model.error - best_.error) < 1e-4 * best_.error;
      if (first || model.error < best_.error) best_ = std::move(model);
      if (trusted || confirmed || progress_.allowed() == 0 || sweeps_fit_better()) break;
    }
  }

  /// Whether the errors went through the mixture with the signal, as those of a sample cumulant
  /// do. They are then white after the diagonalizers, where the sweeps weigh them rightly, and not
  /// before, as least squares assumes. This compares the likelihoods of the two cases.
  bool sweeps_fit_better() const {
    if (is_exact<Scalar>(best_.error)) return false;
    const double gain = std::log(best_.error * energy_of(core()) / swept_error_);
    return gain > 0.1 && gain * static_cast<double>(n_spare_entries(core(), rank_)) > 16;
  }

  ModeMatrices<Scalar> swept_diagonalizers() const {
    return products(swept_diagonalizers_, reduced_.projections);
  }

  /// The least-squares fit of the whole set, from that of the core.
  Model<Scalar> finish() {
    Model<Scalar> model = fit_diagonals(set_, products(bases_, best_.factors), n_threads_);
    if (core().shape == set_.shape) {
      model.error = best_.error;
      model.status = best_.status;
      return model;
    }
    if (fit(set_, nullptr, model, tolerance_, 200) || progress_.allowed() == 0) return model;
    // The core misled the search: a component near the noise can fall outside its subspaces.
    Model<Scalar> other = wider_start();
    fit(set_, nullptr, other, tolerance_, 200);
    const bool gain = other.error < (1 - 1e-6) * model.error;
    return gain ? other : model;
  }

 private:
  static constexpr int max_starts = 6;

  TensorView<Scalar> core() const { return reduced_.core.view(); }

  Estimate<Scalar> given_start(const ModeMatrices<Scalar>& init) const {
    auto start = from_diagonalizers(reduced_, products(init, bases_), n_threads_);
    require(start.is_invertible(), singular_init_message);
    return start;
  }

  /// The first attempt diagonalizes the two leading slices, and later ones a random pair.
  /// Where that fails, the start is the dominant directions, and later random ones.
  Estimate<Scalar> algebraic_start(int attempt) {
    if (!pencils_) pencils_.emplace(core(), cp::mode_spectra(core(), n_threads_), rank_);
    if (const auto found = pencils_->find(attempt)) {
      ModeMatrices<Scalar> factors(found->begin() + 1, found->end());
      impose_ties(structure_, factors);
      auto start = from_factors(core(), std::move(factors), n_threads_);
      if (start.is_invertible()) return start;
    }
    ModeMatrices<Scalar> rows = reduced_.overlaps;
    Random random(attempt);
    for (auto& matrix : rows) {
      if (attempt > 0) matrix = random_rotation<Scalar>(rank_, random);
    }
    copy_leaders(structure_, rows);
    return from_diagonalizers(reduced_, std::move(rows), n_threads_);
  }

  /// The CP solver works in larger subspaces, but knows no ties.
  Model<Scalar> wider_start() const {
    CpOptions<Scalar> options;
    options.n_threads = n_threads_;
    const auto found = cpd(set_, std::optional(rank_), options).factors;
    ModeMatrices<Scalar> factors(found.begin() + 1, found.end());
    impose_ties(structure_, factors);
    return fit_diagonals(set_, std::move(factors), n_threads_);
  }

  /// In strong noise the sweeps may lead away from the optimum, so the better fit goes on.
  Model<Scalar> swept(Estimate<Scalar> estimate) {
    Model<Scalar> start = fit_diagonals(core(), estimate.factors, n_threads_);
    if (set_.order() != 4 || is_exact<Scalar>(estimate.residual * estimate.residual)) return start;
    run_sweeps(reduced_, {structure_, SweepKind::robust, 1e-2, progress_.allowed(5)}, estimate,
               progress_);
    if (const double error = error_after_diagonalizers(estimate); error < swept_error_) {
      swept_error_ = error;
      swept_diagonalizers_ = estimate.diagonalizers;
    }
    Model<Scalar> end = fit_diagonals(core(), estimate.factors, n_threads_);
    return start.error < end.error ? start : end;
  }

  /// Says whether to trust the result: a short descent began near the optimum, while a long one
  /// may have ended at a false one.
  bool fit(const TensorView<Scalar>& set, const ModeMatrices<Scalar>* projections,
           Model<Scalar>& model, std::optional<double> tolerance, int max_iterations) {
    const Control control{tolerance, progress_.allowed(max_iterations), n_threads_};
    ModeMatrices<Scalar> last = model.factors;
    bool singular = false;
    const int before = progress_.report.n_iterations();
    refine<Scalar>(set, structure_, control, model, [&](ModeMatrices<Scalar> factors) {
      const auto estimate = from_factors(set, std::move(factors), n_threads_);
      singular = !estimate.is_invertible();
      if (!singular) last = estimate.factors;
      return singular || progress_.record(estimate, projections);
    });
    if (singular) {
      model = fit_diagonals(set, std::move(last), n_threads_);
      model.status = Status::stalled;
    }
    const bool short_descent = progress_.report.n_iterations() - before < 8;
    return model.status == Status::converged && !components_collapsed(model) &&
           (short_descent || is_exact<Scalar>(model.error));
  }

  TensorView<Scalar> set_;
  const ModeMatrices<Scalar>& bases_;
  Index rank_;
  TensorStructure structure_;
  std::optional<double> tolerance_;
  Progress<Scalar>& progress_;
  int n_threads_;
  Reduced<Scalar> reduced_;
  std::optional<cp::AlgebraicStart<Scalar>> pencils_;
  Model<Scalar> best_;  ///< Of the core.
  double swept_error_ = std::numeric_limits<double>::infinity();
  ModeMatrices<Scalar> swept_diagonalizers_;
};

}  // namespace jointdiag::sets
