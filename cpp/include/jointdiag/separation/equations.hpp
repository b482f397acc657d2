#pragma once

#include "jointdiag/separation/cells.hpp"
#include "jointdiag/separation/pair_step.hpp"
#include "jointdiag/separation/score_sums.hpp"

// What the cells and the scores each say about a pair of outputs.
namespace jointdiag::separation {

/// Part 0 or 1 of a number.
template <class Scalar>
double part_of(Scalar value, int part) {
  return part == 0 ? std::real(value) : std::imag(value);
}

/// The Gaussian likelihood of the cells. `turn` is the phase in which the pair is solved.
template <class Scalar>
PairEquations cell_equations(const CellMeans<Scalar>& cells, Index i, Index j, Scalar turn,
                             int part) {
  return {{cells.ratios(i, j), cells.ratios(j, i), cells.joint_precision(i, j)},
          1,
          {cells.precision[i], cells.precision[j]},
          {part_of(turn * cells.leak_gradient(i, j), part),
           part_of(turn * conjugate(cells.leak_gradient(j, i)), part),
           part_of(turn * cells.noise_gradient(i, j), part)}};
}

/// The same for white and steady outputs with this covariance.
inline PairEquations flat_equations(double covariance) {
  return {{1, 1, 1}, 1, {1, 1}, {covariance, covariance, covariance}};
}

/// The cells' information on a pair's leaks when its noise covariance is unknown.
template <class Scalar>
double cell_information(const CellMeans<Scalar>& cells, Index i, Index j) {
  const double joint = cells.joint_precision(i, j);
  const double first = cells.precision[i];
  const double second = cells.precision[j];
  return (cells.ratios(i, j) - first * first / joint) *
             (cells.ratios(j, i) - second * second / joint) -
         abs2(1 - first * second / joint);
}

/// The likelihood of the scores less that of white Gaussian outputs, which the cells hold already.
template <class Scalar>
class ScoreEquations {
 public:
  ScoreEquations(Matrix<double> totals, const std::vector<Score>& scores,
                 const Matrix<Scalar>& covariance)
      : scores_(scores),
        covariance_(covariance),
        gains_(covariance.rows()),
        information_(covariance.rows()) {
    const Index n = covariance.rows();
    const Index rows = n * n_parts<Scalar>;
    require(totals.rows() == rows && totals.cols() == ScoreSums::n_cols(rows),
            "sums of another size");
    const ScoreSums sums{view(totals)};
    count_ = std::max(sums.count(), 1.0);
    Matrix<double> lower = totals.middleCols(rows, rows);
    mirror_lower(lower);
    with_scores_ = channel_products<Scalar>(view(lower).read_only(), 1 / count_);
    with_outputs_ = channel_products<Scalar>(sums.with_outputs().read_only(), 1 / count_);
    stretch_squares_ = totals.block(0, 2 * rows, n, n) / count_;
    // A score that was fitted to other samples is rescaled to <psi y*> = 1 on these.
    for (Index i = 0; i < n; ++i) {
      const double power = sums.power(i) / count_;
      gains_[i] = 1 / std::max(std::real(with_outputs_(i, i)) + power, 0.2);
      information_[i] = std::max(gains_[i] * power * total(scores[i].information), 1.0001);
    }
  }

  double count() const { return count_; }

  /// The Fisher information of output i: 1 if it is Gaussian, and otherwise more.
  double information(Index i) const { return information_[i]; }

  /// How much a sample is worth, from the scatter of the sums over stretches: 1 for white samples.
  double efficiency(Index i, Index j, double stretch) const {
    const auto scatter = [&](Index a, Index b) {
      return abs2(gains_[a]) * (stretch_squares_(a, b) - stretch * abs2(with_outputs_(a, b)));
    };
    const double white = information(i) + information(j) - 2;
    return white / std::max(scatter(i, j) + scatter(j, i), white);
  }

  PairEquations equations(Index i, Index j, Scalar turn, int part) const {
    const Scalar covariance = covariance_(i, j);
    const Scalar forward = with_outputs_(i, j) + covariance;
    const Scalar backward = conjugate(with_outputs_(j, i)) + covariance;
    const Scalar both = with_scores_(i, j) + forward + backward - covariance;
    const double first = information(i);
    const double second = information(j);
    const Score& a = scores_[i];
    const Score& b = scores_[j];
    return {{first * overlap(a.information, b.power, part) - 1,
             second * overlap(a.power, b.information, part) - 1,
             first * second * overlap(a.information, b.information, part) - 1},
            0,
            {first - 1, second - 1},
            {part_of(turn * (gains_[i] * forward - covariance), part),
             part_of(turn * (gains_[j] * backward - covariance), part),
             part_of(turn * (gains_[i] * gains_[j] * both - covariance), part)}};
  }

 private:
  /// The power of one part of the product of two independent numbers, relative to circular ones.
  static double overlap(const std::array<double, 2>& a, const std::array<double, 2>& b, int part) {
    return n_parts<Scalar> * (a[0] * b[part] + a[1] * b[1 - part]) / (total(a) * total(b));
  }

  const std::vector<Score>& scores_;
  const Matrix<Scalar>& covariance_;
  Vector<double> gains_;
  Vector<double> information_;
  Matrix<Scalar> with_outputs_;
  Matrix<Scalar> with_scores_;
  Matrix<double> stretch_squares_;
  double count_;
};

}  // namespace jointdiag::separation
