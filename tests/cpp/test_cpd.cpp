#include "check.hpp"
#include "instantiate/cpd.hpp"

namespace {

using namespace jointdiag;

template <class Scalar>
Tensor<Scalar> to_tensor(const FactorList<Scalar>& factors) {
  Shape shape;
  for (const auto& factor : factors) shape.push_back(factor.rows());
  Tensor<Scalar> tensor(shape);
  tensor.entries.setZero();
  for (Index entry = 0; entry < tensor.entries.size(); ++entry) {
    for (Index r = 0; r < factors[0].cols(); ++r) {
      Scalar term = 1;
      for (Index mode = order_of(shape) - 1, rest = entry; mode >= 0; rest /= shape[mode--]) {
        term *= factors[mode](rest % shape[mode], r);
      }
      tensor.entries(entry) += term;
    }
  }
  return tensor;
}

template <class Scalar>
FactorList<Scalar> moved(const FactorList<Scalar>& factors, const FactorList<Scalar>& step,
                         double t) {
  FactorList<Scalar> result = factors;
  for (std::size_t mode = 0; mode < step.size(); ++mode) add_scaled(result[mode], step[mode], t);
  return result;
}

bool is_close(double found, double expected) { return std::abs(found / expected - 1) < 1e-6; }

/// The gradient, the Gauss-Newton matrix and the polynomial of a line, against the entries.
template <class Scalar>
void check_derivatives(const Shape& shape, bool masked) {
  constexpr Index rank = 5;
  constexpr double t = 1e-5;
  Random random(1);
  const auto draw = [&] { return cp::random_factors<Scalar>(shape, rank, 1, random); };
  const Tensor<Scalar> tensor = to_tensor(draw());
  const FactorList<Scalar> at = draw();
  const FactorList<Scalar> along = draw();
  Eigen::Array<bool, Eigen::Dynamic, 1> mask(tensor.entries.size());
  for (bool& flag : mask) flag = !masked || random.uniform() < 0.7;
  const auto residual = [&](double length) -> Vector<Scalar> {
    return mask.select(to_tensor(moved(at, along, length)).entries - tensor.entries, Scalar(0));
  };

  cp::Observations<Scalar> data(tensor.view(), mask.data());
  cp::Misfit<Scalar> misfit(data, rank, cp::Constraints(order_of(shape)), 1);
  const cp::Factors<Scalar> factors(at);
  const Matrix<Scalar> step = cp::Factors<Scalar>(along).entries;
  const double value = misfit.value(factors);
  CHECK(is_close(value, residual(0).squaredNorm()));

  Matrix<Scalar> image;
  misfit.descent(factors, image);
  const double slope = (residual(t).squaredNorm() - residual(-t).squaredNorm()) / (2 * t);
  CHECK(is_close(-2 * real_dot(image, step), slope));

  if (masked) {
    cp::observed_curvature(misfit.contraction().halves(), data.observed(), factors, step, image);
  } else {
    cp::Curvature<Scalar> curvature;
    curvature.linearize(factors, misfit.gramians(), 1);
    curvature.damp(0);
    curvature.apply(step, image);
    const auto line = cp::misfit_along(misfit.contraction(), factors, step);
    double change = 0;
    for (auto term = line.rbegin(); term != line.rend(); ++term) change = 0.7 * change + *term;
    CHECK(is_close(value + change, residual(0.7).squaredNorm()));
  }
  CHECK(is_close(real_dot(image, step), (residual(t) - residual(-t)).squaredNorm() / (4 * t * t)));
}

template <class Scalar>
void check_recovery(const Shape& shape, Index rank) {
  Random random(2);
  const Tensor<Scalar> tensor = to_tensor(cp::random_factors<Scalar>(shape, rank, 1, random));
  Eigen::Array<bool, Eigen::Dynamic, 1> mask(tensor.entries.size());
  for (bool& flag : mask) flag = random.uniform() < 0.8;
  for (const CpMethod method : {CpMethod::automatic, CpMethod::als, CpMethod::ncg, CpMethod::lm}) {
    CpOptions<Scalar> options;
    options.method = method;
    options.mask = method == CpMethod::ncg ? nullptr : mask.data();
    auto fit = cpd(tensor.view(), std::nullopt, options);
    CHECK(fit.converged() && fit.weights.size() == rank);
    for (Index r = 0; r < rank; ++r) cp::scale_column(fit.factors[0], r, fit.weights(r));
    CHECK((to_tensor(fit.factors).entries - tensor.entries).norm() < 1e-9);
  }
}

/// Every width of tile and every remainder, by rows and by columns.
void check_streamed_products() {
  Random random(3);
  for (Index packs = 1; packs <= 5; ++packs) {
    for (const Index cols : {1, 7, 23}) {
      const Matrix<double> a = random.normal<double>(packs * Pack<double>::width, 11);
      const Matrix<double> b = random.normal<double>(11, cols);
      const RowMatrix<double> by_rows = b;
      Matrix<double> c(a.rows(), cols);
      multiply_streamed(a, b, c);
      multiply_streamed(a, by_rows, c, true);
      CHECK((c - 2 * a.lazyProduct(b)).norm() < 1e-12);
    }
  }
}

template <class Scalar>
void check_all() {
  for (const bool masked : {false, true}) {
    check_derivatives<Scalar>({7, 3, 9}, masked);
    check_derivatives<Scalar>({2, 5, 1, 4, 3}, masked);
  }
  check_recovery<Scalar>({13, 6, 17}, 3);
}

}  // namespace

int main() {
  return run_tests([] {
    check_streamed_products();
    check_all<double>();
    check_all<std::complex<double>>();
  });
}
