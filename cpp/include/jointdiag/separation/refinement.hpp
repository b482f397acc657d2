#pragma once

#include "jointdiag/separation/equations.hpp"
#include "jointdiag/separation/score_fit.hpp"
#include "jointdiag/separation/steps.hpp"

namespace jointdiag::separation {

/// What the equations say about the current outputs.
template <class Scalar>
struct Assessment {
  Matrix<Scalar> leaks;          ///< Of output j in output i.
  Matrix<double> variances;      ///< Of the leaks.
  Matrix<Scalar> noise;          ///< The noise covariances, around a unit diagonal.
  Matrix<double> score_weights;  ///< What the scores count for in each pair, from 0 to 1.
  Matrix<double> cell_weights;   ///< The same for the differences between the cells.
  Vector<double> information;    ///< Of each score.
  CellMeans<Scalar> cells;
};

/// The state of the refinement. Its caller owns the signals, and repeats: `refit`, a pass of
/// `score_sums` wherever the samples are, `assess` and `advance`.
template <class Scalar>
class Refinement {
 public:
  /// `noise_powers` is what white sensor noise puts in each whitened channel, up to a factor.
  /// Without `n_samples`, the misfit of the cells tells how many there were.
  Refinement(Cells<Scalar> cells, Vector<double> noise_powers, std::optional<double> n_samples,
             int n_threads)
      : cells_(std::move(cells)),
        noise_powers_(std::move(noise_powers)),
        n_samples_(n_samples),
        n_threads_(n_threads) {
    restart(Matrix<Scalar>::Identity(size(), size()));
  }

  Index size() const { return noise_powers_.size(); }
  const Cells<Scalar>& cells() const { return cells_; }
  const Matrix<Scalar>& unmixing() const { return unmixing_; }
  const std::vector<Score>& scores() const { return scores_; }
  const Assessment<Scalar>& assessment() const { return seen_; }
  bool uses_scores() const { return seen_.score_weights.maxCoeff() > 0; }

  void restart(const Matrix<Scalar>& unmixing);
  /// Forgets the past steps, which say nothing of the next if that sees other samples.
  void forget_steps();
  /// Fits the scores of the outputs that have moved by more than their scores can resolve.
  void refit(const Whitened<Scalar>& samples, bool with_alphabets);
  /// Solves the pairs, and returns the mean squared leak in units of its sampling variance.
  /// With no `sums` only the cells count. With a `stretch`, the sums reweigh the scores.
  double assess(const std::optional<Matrix<double>>& sums, Index stretch);
  void advance();

 private:
  void weigh(const ScoreEquations<Scalar>& scores, Index stretch);
  /// The pairs i > j in order, and within a pair its parts.
  std::vector<PairSolution> solve_pairs(const std::optional<ScoreEquations<Scalar>>& scores,
                                        const Matrix<Scalar>& covariance) const;
  double record(const std::vector<PairSolution>& pairs);
  Scalar turn(Index i, Index j) const {
    const Point phase = scores_[i].turn * std::conj(scores_[j].turn);
    return make_scalar<Scalar>(phase.real(), phase.imag());
  }

  Cells<Scalar> cells_;
  Vector<double> noise_powers_;
  std::optional<double> n_samples_;
  int n_threads_;
  int n_fits_ = 0;
  Matrix<Scalar> unmixing_;
  std::vector<Score> scores_;
  Vector<double> drift_;  ///< How far each output has moved since its score was fitted.
  Assessment<Scalar> seen_;
  Matrix<Scalar> last_leaks_;
  Matrix<Scalar> last_step_;
  Matrix<double> rates_;
};

template <class Scalar>
void Refinement<Scalar>::restart(const Matrix<Scalar>& unmixing) {
  const Index n = size();
  require(n > 0 && unmixing.rows() == n && unmixing.cols() == n, "expected a square matrix");
  unmixing_ = unmixing;
  normalize_rows(unmixing_);
  scores_.assign(n, Score());
  drift_.setOnes(n);
  n_fits_ = 0;
  seen_ = {Matrix<Scalar>::Zero(n, n),
           Matrix<double>::Zero(n, n),
           Matrix<Scalar>::Identity(n, n),
           Matrix<double>::Ones(n, n),
           Matrix<double>::Ones(n, n),
           Vector<double>::Ones(n),
           {}};
  forget_steps();
}

template <class Scalar>
void Refinement<Scalar>::forget_steps() {
  last_leaks_ = last_step_ = Matrix<Scalar>::Zero(size(), size());
  rates_.setOnes(size(), size());
}

template <class Scalar>
void Refinement<Scalar>::refit(const Whitened<Scalar>& samples, bool with_alphabets) {
  // Scores that kept following their outputs could chase them for ever.
  const double resolved = 0.03 * std::exp2(std::max(n_fits_ - 6, 0));
  std::vector<Index> stale;
  for (Index i = 0; i < size(); ++i) {
    if (abs2(drift_[i]) * seen_.information[i] > resolved) stale.push_back(i);
  }
  if (stale.empty()) return;
  ++n_fits_;
  const Matrix<Scalar> rows = take_rows(unmixing_, stale);
  const std::vector<Score> fitted = fit_scores(samples, rows, with_alphabets, n_threads_);
  for (Index k = 0; k < rows.rows(); ++k) {
    scores_[stale[k]] = fitted[k];
    drift_[stale[k]] = 0;
  }
}

template <class Scalar>
void Refinement<Scalar>::weigh(const ScoreEquations<Scalar>& scores, Index stretch) {
  for (Index i = 0; i < size(); ++i) {
    seen_.score_weights(i, i) = 0;
    for (Index j = 0; j < i; ++j) {
      const double weight = scores.efficiency(i, j, static_cast<double>(stretch));
      const double information = weight * (scores.information(i) * scores.information(j) - 1);
      // A score finds some information in any output, so a test decides whether it is real.
      const bool is_real =
          weight * (scores_[i].non_gaussianity + scores_[j].non_gaussianity) > gaussian_limit;
      const bool helps = is_real && information > cell_information(seen_.cells, i, j);
      seen_.score_weights(i, j) = seen_.score_weights(j, i) = helps ? weight : 0;
      // What the cells hold by chance would only add noise to what the scores say.
      const double apparent = seen_.cells.ratios(i, j) * seen_.cells.ratios(j, i) - 1;
      const double real = 1 - cells_.chance(seen_.cells.misfit) / std::max(apparent, 1e-30);
      const double least = 1 / (1 + 10 * information / std::max(apparent, 1e-30));
      seen_.cell_weights(i, j) = seen_.cell_weights(j, i) = helps ? std::max(real, least) : 1;
    }
  }
}

template <class Scalar>
double Refinement<Scalar>::assess(const std::optional<Matrix<double>>& sums, Index stretch) {
  const Index n = size();
  const Matrix<Scalar> covariance = gram(unmixing_);
  seen_.cells = cells_.means(unmixing_, n_threads_);
  std::optional<ScoreEquations<Scalar>> scores;
  if (sums) {
    scores.emplace(*sums, scores_, covariance);
    for (Index i = 0; i < n; ++i) seen_.information[i] = scores->information(i);
    if (stretch > 0) weigh(*scores, stretch);
  }

  return record(solve_pairs(scores, covariance));
}

template <class Scalar>
std::vector<PairSolution> Refinement<Scalar>::solve_pairs(
    const std::optional<ScoreEquations<Scalar>>& scores, const Matrix<Scalar>& covariance) const {
  constexpr int parts = n_parts<Scalar>;
  const Index n = size();
  Matrix<Scalar> noisy = unmixing_;
  for (Index j = 0; j < n; ++j) noisy.col(j) *= std::sqrt(noise_powers_[j]);
  const Matrix<Scalar> pattern = gram(noisy);
  std::vector<PairSolution> pairs;
  pairs.reserve(n * (n - 1) / 2 * parts);
  double loudest = 1e-300;
  for (Index i = 0; i < n; ++i) {
    loudest = std::max(loudest, std::real(pattern(i, i)));
    for (Index j = 0; j < i; ++j) {
      for (int part = 0; part < parts; ++part) {
        const Scalar phase = turn(i, j);
        PairEquations equations;
        equations.add(seen_.cell_weights(i, j), cell_equations(seen_.cells, i, j, phase, part));
        equations.add(1 - seen_.cell_weights(i, j),
                      flat_equations(part_of(phase * covariance(i, j), part)));
        if (scores) equations.add(seen_.score_weights(i, j), scores->equations(i, j, phase, part));
        PairSolution& pair = pairs.emplace_back(equations);
        pair.pattern = part_of(phase * pattern(i, j), part);
        pair.scale = std::real(pattern(i, i)) * std::real(pattern(j, j));
      }
    }
  }
  const double n_samples = n_samples_.value_or(cells_.implied_samples(seen_.cells.misfit));
  pool_noise(pairs, parts * (scores && uses_scores() ? scores->count() : n_samples), 1 / loudest);
  return pairs;
}

template <class Scalar>
double Refinement<Scalar>::record(const std::vector<PairSolution>& pairs) {
  constexpr int parts = n_parts<Scalar>;
  const Index n = size();
  double total = 0;
  double largest = 0;
  const PairSolution* real = pairs.data();
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < i; ++j, real += parts) {
      const PairSolution& imaginary = real[parts - 1];
      const auto join = [&](double a, double b) {
        return conjugate(turn(i, j)) * make_scalar<Scalar>(a, b);
      };
      seen_.leaks(i, j) = join(real->leaks[0], imaginary.leaks[0]);
      seen_.leaks(j, i) = conjugate(join(real->leaks[1], imaginary.leaks[1]));
      seen_.noise(i, j) = join(real->noise, imaginary.noise);
      seen_.noise(j, i) = conjugate(seen_.noise(i, j));
      // Leaks far below this floor are lost in the rounding of the pass.
      seen_.variances(i, j) = 1e-11 + (real->variance[0] + imaginary.variance[0]) * parts / 2;
      seen_.variances(j, i) = 1e-11 + (real->variance[1] + imaginary.variance[1]) * parts / 2;
      const double squared = abs2(seen_.leaks(i, j)) / seen_.variances(i, j) +
                             abs2(seen_.leaks(j, i)) / seen_.variances(j, i);
      total += squared;
      largest = std::max(largest, squared);
    }
  }
  // Among thousands of pairs, the mean would hide one that is still mixed.
  return std::max(total / static_cast<double>(std::max<Index>(n * (n - 1), 1)), largest / 400);
}

// On recordings the sources are not quite independent, and the equations misjudge the curvature
// of some pairs. One that overshoots takes shorter steps, and one that creeps gains momentum.
template <class Scalar>
void Refinement<Scalar>::advance() {
  const Matrix<Scalar>& leaks = seen_.leaks;
  if (!leaks.allFinite()) return;
  for (Index i = 0; i < size(); ++i) {
    for (Index j = 0; j < i; ++j) {
      const auto inner = [&](const Matrix<Scalar>& a, const Matrix<Scalar>& b) {
        return std::real(a(i, j) * conjugate(b(i, j))) / seen_.variances(i, j) +
               std::real(a(j, i) * conjugate(b(j, i))) / seen_.variances(j, i);
      };
      const double persistence =
          inner(leaks, last_leaks_) / (inner(last_leaks_, last_leaks_) + 1e-3);
      double& rate = rates_(i, j);
      rate = persistence < -0.5 ? 0.5 * rate : std::min(1.0, 1.3 * rate);
      const double momentum =
          persistence > 0.5 && inner(leaks, last_step_) > 0 ? (persistence > 0.9 ? 0.9 : 0.6) : 0;
      for (const auto& [a, b] : {std::pair(i, j), std::pair(j, i)}) {
        const Scalar step = rate * leaks(a, b) + momentum * last_step_(a, b);
        last_step_(a, b) = step / std::sqrt(std::max(1.0, abs2(step / (0.2 * rate))));
      }
    }
  }
  last_leaks_ = leaks;
  remove_leaks(last_step_, unmixing_);
  for (Index i = 0; i < size(); ++i) drift_[i] += last_step_.row(i).norm();
}

}  // namespace jointdiag::separation
