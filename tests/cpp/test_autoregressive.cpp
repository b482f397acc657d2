#include "instantiate/autoregressive.hpp"

#include "check.hpp"
#include "jointdiag/core/random.hpp"

namespace {

using namespace jointdiag;
namespace ar = jointdiag::autoregressive;

void check_cubic() {
  Random random;
  for (int trial = 0; trial < 300; ++trial) {
    const double q1 = random.normal<double>() * std::pow(10, 4 * random.uniform() - 2);
    const double q2 = random.normal<double>() * std::pow(10, 7 * random.uniform() - 5);
    const double j = 1 + trial % 3;
    const auto cost = [&](double z) { return q2 * z * z + 2 * q1 * z - j * std::log1p(-z * z); };
    const double best = cost(ar::best_partial(q1, q2, j));
    for (int step = -499; step < 500; ++step) CHECK(best <= cost(step / 500.0) + 1e-12);
  }
}

template <class Scalar>
void check_slopes() {
  const Vector<Scalar> partials = 0.3 * Random().normal<Scalar>(6, 1);
  const Matrix<Scalar> jacobian = ar::detail::filter_jacobian(partials);
  for (Index row = 0; row < jacobian.rows(); ++row) {
    const Index j = row / n_parts<Scalar>;
    const Scalar direction = row % n_parts<Scalar> == 0 ? Scalar(1) : make_scalar<Scalar>(0, 1);
    Vector<Scalar> moved = partials;
    moved(j) += direction;
    const Vector<Scalar> change = ar::whitening_filter(moved) - ar::whitening_filter(partials);
    CHECK((jacobian.row(row).transpose() - change).norm() < 1e-13);
    CHECK((ar::detail::filter_slope(partials, j + 1, direction) - change).norm() < 1e-13);
  }
}

template <class Scalar>
void check_two_sources() {
  Random random;
  for (int trial = 0; trial < 100; ++trial) {
    const Matrix<Scalar> p = gram(random.normal<Scalar>(2, 4));
    const Matrix<Scalar> q = gram(random.normal<Scalar>(2, 4));
    const auto pair = [](const Matrix<Scalar>& form) {
      return ar::PairForm<Scalar>{std::real(form(0, 0)), std::real(form(1, 1)), form(0, 1)};
    };
    const Matrix<Scalar> vectors = ar::two_sources(pair(p), pair(q));
    const Matrix<Scalar> first = product(adjoint(vectors), product(p, vectors));
    const Matrix<Scalar> second = product(adjoint(vectors), product(q, vectors));
    CHECK(std::abs(first(0, 1)) + std::abs(second(0, 1)) < 1e-10);
    CHECK(std::abs(first(0, 0) - 1.0) + std::abs(second(1, 1) - 1.0) < 1e-10);
    CHECK(std::real(first(1, 1) * second(0, 0)) >= 1);  // The maximum, not the saddle.
  }
}

template <class Scalar>
void check_fit() {
  Random random;
  Matrix<Scalar> sources = random.normal<Scalar>(3, 3000);
  const double poles[] = {0.9, 0.1, -0.7};
  for (Index t = 1; t < sources.cols(); ++t) {
    for (Index k = 0; k < 3; ++k) sources(k, t) += poles[k] * sources(k, t - 1);
  }
  Matrix<Scalar> mixing = random.normal<Scalar>(3, 3);
  mixing.col(2) = mixing.col(1) + 1e-8 * mixing.col(2);
  Matrix<Scalar> signals = product(mixing, sources);
  ar::Options<Scalar> options;
  options.orders = {2, 1, 3};
  using ar::Variant;
  for (const auto variant :
       {Variant::mve, Variant::mveo, Variant::mvey, Variant::mvep, Variant::qmv}) {
    options.variant = variant;
    const auto fit = ar::fit(signals, options);
    CHECK(fit.converged());
    const Matrix<double> gains = product(fit.unmixing, mixing).cwiseAbs2();
    for (Index k = 0; k < 3; ++k) CHECK(gains.row(k).maxCoeff() > 0.99 * gains.row(k).sum());
  }
  signals.row(1).setZero();
  CHECK(ar::fit(signals).status == Status::rank_deficient);
}

template <class Scalar>
void check_field() {
  check_slopes<Scalar>();
  check_two_sources<Scalar>();
  check_fit<Scalar>();
}

}  // namespace

int main() {
  return run_tests([] {
    check_cubic();
    check_field<double>();
    check_field<std::complex<double>>();
  });
}
