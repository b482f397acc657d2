#include "check.hpp"
#include "instantiate/tensor.hpp"

using namespace jointdiag;

namespace {

template <class Scalar>
Tensor<Scalar> compose(const Matrix<Scalar>& diagonals, const ModeMatrices<Scalar>& factors) {
  Shape shape(factors.size() + 1, diagonals.cols());
  shape[0] = diagonals.rows();
  Tensor<Scalar> diagonal(shape);
  diagonal.entries.setZero();
  sets::for_diagonals(diagonal, [&](Index k, Index j, Scalar& entry) { entry = diagonals(k, j); });
  return sets::transform(diagonal.view(), factors, 1);
}

template <class Scalar>
void check_exact(const Shape& shape, Index n, TensorStructure structure, TensorMethod method) {
  Random random(3);
  ModeMatrices<Scalar> factors;
  for (std::size_t mode = 1; mode < shape.size(); ++mode) {
    factors.push_back(random.normal<Scalar>(shape[mode], n));
  }
  copy_leaders(structure, factors);
  const auto set = compose(random.normal<Scalar>(shape[0], n), factors);
  TensorOptions<Scalar> options;
  options.method = method;
  const auto result = diagonalize_tensors(set.view(), options);
  CHECK(result.converged() && result.n_components == n && result.structure == structure);
  const auto model = compose(result.diagonals, result.factors);
  CHECK((model.entries - set.entries).norm() < 1e-6 * set.entries.norm());
}

template <class Scalar>
void check_methods(TensorStructure tied) {
  for (const auto method :
       {TensorMethod::automatic, TensorMethod::t_aluja, TensorMethod::t_aluja_a}) {
    for (const auto structure : {TensorStructure::general, TensorStructure::indscal, tied}) {
      check_exact<Scalar>({1, 3, 3, 3}, 3, structure, method);
      check_exact<Scalar>({15, 6, 6, 6}, 5, structure, method);
    }
    check_exact<Scalar>({8, 4, 5, 70}, 4, TensorStructure::general, method);
  }
  check_exact<Scalar>({4, 5, 7}, 3, TensorStructure::general, TensorMethod::automatic);

  Tensor<Scalar> zeros({2, 2, 2, 2});
  zeros.entries.setZero();
  CHECK(diagonalize_tensors(zeros.view()).status == Status::rank_deficient);
}

}  // namespace

int main() {
  return run_tests([] {
    check_methods<double>(TensorStructure::symmetric);
    check_methods<std::complex<double>>(TensorStructure::hermitian);
  });
}
