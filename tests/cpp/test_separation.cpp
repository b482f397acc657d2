#include "check.hpp"
#include "instantiate/moments.hpp"
#include "instantiate/separation.hpp"

using namespace jointdiag;
using namespace jointdiag::separation;

namespace {

/// Signs, or QPSK symbols. The length fills neither a tile nor a vector.
template <class Scalar>
Matrix<Scalar> symbols(Index n, Random& random) {
  Matrix<Scalar> values = random.normal<Scalar>(n, 1237);
  const double size = 1 / std::sqrt(n_parts<Scalar>);
  for (Index k = 0; k < values.size(); ++k) {
    values(k) = make_scalar<Scalar>(std::copysign(size, std::real(values(k))),
                                    std::copysign(size, std::imag(values(k))));
  }
  return values;
}

template <class Scalar>
void moments_match_plain_products() {
  Random random;
  const Matrix<Scalar> data = random.normal<Scalar>(5, 1031);  // Sample-major, so strided.
  const Centring<Scalar> centring{random.normal<Scalar>(5, 1), Vector<double>::Constant(5, 2)};
  const Matrix<Scalar> centred = 2 * (data.colwise() - centring.mean);
  CHECK((scatter(view(data), centring, 2) - gram(centred)).norm() < 1e-8);

  const Matrix<Scalar> matrix = random.normal<Scalar>(3, 5);
  RowMatrix<Scalar> outputs(3, data.cols());
  transform(view(data), centring, matrix, view(outputs), 2);
  CHECK((outputs - product(matrix, centred)).norm() < 1e-10);
}

/// The thesis's (4.45) on the explicit cumulant cum(y_a, y_b, y_c*, z_k*).
template <class Scalar>
void sweeps_match_the_explicit_cumulant() {
  constexpr Index n = 3;
  Random random;
  const Matrix<Scalar> data = product(random.normal<Scalar>(n, n), symbols<Scalar>(n, random));
  const Matrix<Single<Scalar>> single = data.template cast<Single<Scalar>>();
  const WhiteSample<Scalar> white(view(single), Matrix<Scalar>::Identity(n, n), 1);
  Matrix<Scalar> rows = random.normal<Scalar>(n, n);
  normalize_rows(rows);
  const Matrix<Scalar> z = product(white.whitener, data);
  const Matrix<Scalar> y = product(rows, z);
  const auto cumulant = [&](Index first, Index second, Index third, Index k) -> Scalar {
    using Row = Eigen::Array<Scalar, 1, Eigen::Dynamic>;
    const Row a = y.row(first), b = y.row(second), c = y.row(third).conjugate(),
              d = z.row(k).conjugate();
    const auto mean = [](const Row& u, const Row& v) -> Scalar { return (u * v).mean(); };
    return mean(a * b, c * d) - mean(a, b) * mean(c, d) - mean(a, c) * mean(b, d) -
           mean(a, d) * mean(b, c);
  };
  const Matrix<Scalar> leaks = cumulant_leaks(white, rows);
  for (Index i = 0; i < n; ++i) {
    const Index j = (i + 1) % n;
    Scalar sum = 0;
    double energy = 0;
    for (Index k = 0; k < n; ++k) {
      const Scalar pivot = cumulant(j, j, j, k);
      sum +=
          2.0 * conjugate(pivot) * cumulant(i, j, j, k) + pivot * conjugate(cumulant(j, j, i, k));
      energy += abs2(pivot);
    }
    CHECK(std::abs(leaks(i, j) - sum / (3 * energy)) < 1e-4);
  }
}

template <class Scalar>
void derivatives_match_finite_differences() {
  using L = Lanes<Scalar>;
  Score score;
  score.power_limit = 1.1F;
  score.symbols = {1, 0.9F, 1 / 0.9F, 0.05F, 0.1F};
  const auto features = [&](Scalar y) {
    std::vector<std::pair<Scalar, double>> found;
    constexpr double lanes = Floats::width;
    for_each_feature(score, alphabet_of(score), L::all(y), [&](L value, Floats slope) {
      found.emplace_back(value.sum() / lanes, slope.sum() / lanes);
    });
    return found;
  };
  constexpr double step = 1e-3;
  const Scalar y = make_scalar<Scalar>(0.93, 0.4);
  const Scalar up = make_scalar<Scalar>(0, step);
  const auto at = features(y);
  for (size_t k = 0; k < at.size(); ++k) {
    const double along = std::real(features(y + step)[k].first - features(y - step)[k].first);
    const double across = std::imag(features(y + up)[k].first - features(y - up)[k].first);
    const double slope = (along + across) / (2 * step * n_parts<Scalar>);
    CHECK(std::abs(slope - at[k].second) < 2e-3 * (1 + std::abs(slope)));
  }
}

template <class Scalar>
void refinement_recovers_symbols() {
  constexpr Index n = 4;
  Random random(1);
  const Matrix<Scalar> sources = symbols<Scalar>(n, random);
  const Matrix<Scalar> identity = Matrix<Scalar>::Identity(n, n);
  const Matrix<Scalar> mixing =
      product(orthonormalize(random.normal<Scalar>(n, n)),
              decorrelate<Scalar>(gram(sources) / sources.cols(), identity).value_or(identity));
  const RowMatrix<Single<Scalar>> whitened =
      product(mixing, sources).template cast<Single<Scalar>>();
  Refinement<Scalar> refinement({row_major(identity.data(), 1, n * n), n, 1e9},
                                Vector<double>::Ones(n), 1237, 2);
  refinement.restart(non_gaussian_start(view(whitened), identity, Effort::sweeps, 2).unmixing);
  CHECK(non_gaussianity(view(whitened), refinement.unmixing(), 2).minCoeff() > 100);
  for (int iteration = 0; iteration < 8; ++iteration) {
    refinement.refit(view(whitened), true);
    refinement.assess(score_sums(view(whitened), refinement.unmixing(), refinement.scores(), 0, 2),
                      0);
    refinement.advance();
  }
  const Matrix<double> powers = product(refinement.unmixing(), mixing).cwiseAbs2();
  CHECK(powers.sum() - powers.colwise().maxCoeff().sum() < 1e-9);
}

template <class Scalar>
void run() {
  moments_match_plain_products<Scalar>();
  sweeps_match_the_explicit_cumulant<Scalar>();
  derivatives_match_finite_differences<Scalar>();
  refinement_recovers_symbols<Scalar>();
}

}  // namespace

int main() {
  return run_tests([] {
    run<double>();
    run<std::complex<double>>();
  });
}
