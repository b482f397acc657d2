#pragma once

#include "jointdiag/separation/outputs.hpp"
#include "jointdiag/separation/score.hpp"

namespace jointdiag::separation {

/// The layout of the sums of a refinement's pass. They are of r = psi(y) - y, the part of the
/// scores that covariances know nothing of.
struct ScoreSums {
  View<double> all;

  static Index n_cols(Index n_rows) { return 3 * n_rows + 2; }
  View<double> with_outputs() const { return square(0); }  ///< r y^T, by rows of a tile.
  View<double> with_scores() const { return square(1); }   ///< The lower triangle of r r^T.
  /// By channels: the squared modulus of each stretch's own sum of r y^H.
  View<double> stretch_squares() const { return square(2); }
  double& power(Index channel) const { return all(channel, 3 * all.rows); }
  double& count() const { return all(0, 3 * all.rows + 1); }

 private:
  View<double> square(Index k) const { return all.block(0, k * all.rows, all.rows, all.rows); }
};

/// The pass of the refinement. With a `stretch`, it also measures how the sums vary over stretches
/// of that many samples.
template <class Scalar>
Matrix<double> score_sums(const Whitened<Scalar>& samples, const Matrix<Scalar>& unmixing,
                          const std::vector<Score>& scores, Index stretch, int n_threads) {
  using L = Lanes<Scalar>;
  const Index n = unmixing.rows();
  require(n > 0 && static_cast<Index>(scores.size()) == n, "each output needs a score");
  require(stretch >= 0 && stretch <= tile_length, "a stretch must fit in a tile");
  const auto add = [&](OutputTile& tile, const View<double>& all) {
    const ScoreSums sums{all};
    const Index count = tile.count;
    for (Index i = 0; i < n; ++i) {
      const Score score = scores[i];  // A copy cannot alias the tile, so it stays in registers.
      const Alphabet& alphabet = alphabet_of(score);
      Floats power = Floats::zero();
      for (Index t = 0; t < count; t += Floats::width) {
        const L y = L::load(tile.outputs, i, t);
        ((evaluate(score, alphabet, y) - y) * lanes_in_use(t, count)).store(tile.work, i, t);
        power += y.power();
      }
      sums.power(i) += power.sum();
    }
    sums.count() += static_cast<double>(count);
    tile.add_products(tile.work, tile.work, sums.with_scores());
    tile.add_products(tile.work, tile.outputs, sums.with_outputs());
    for (Index j = 0; j < n && stretch > 0; ++j) {
      for (Index i = 0; i < n; ++i) {
        sums.stretch_squares()(i, j) += abs2(channel_product<Scalar>(tile.products, i, j));
      }
    }
  };
  const Index rows = n * L::parts;
  return sum_over_outputs(samples, unmixing, rows, ScoreSums::n_cols(rows), n_threads, add,
                          stretch > 0 ? stretch : tile_length);
}

}  // namespace jointdiag::separation
