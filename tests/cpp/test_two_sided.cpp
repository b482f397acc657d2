#include "check.hpp"
#include "instantiate/two_sided.hpp"

using namespace jointdiag;

namespace {

template <class Scalar>
Matrix<Scalar> make_slices(const SidePair<Scalar>& factors, const Matrix<Scalar>& diagonals) {
  const Index n = diagonals.cols();
  Matrix<Scalar> slices(n, n * diagonals.rows());
  for (Index k = 0; k < diagonals.rows(); ++k) {
    const Matrix<Scalar> scaled = factors[0] * diagonals.row(k).asDiagonal();
    multiply(scaled, factors[1].transpose(), slices.middleCols(k * n, n));
  }
  return slices;
}

template <class Scalar>
void check_exact(const Matrix<Scalar>& diagonals) {
  const Index n = diagonals.cols();
  Random random(1);
  const auto slices =
      make_slices<Scalar>({random.normal<Scalar>(n, n), random.normal<Scalar>(n, n)}, diagonals);
  auto result = solve_two_sided(slices);
  CHECK(result.converged() && result.residual < 1e-10);
  CHECK((make_slices(result.factors, result.diagonals) - slices).norm() < 1e-9 * slices.norm());

  for (auto& side : result.diagonalizers) side += 1e-3 * random.normal<Scalar>(n, n);
  const auto resumed = sweep_two_sided(slices, result.diagonalizers);
  CHECK(resumed.converged() && resumed.residual < 1e-10 && resumed.n_iterations() <= 6);
}

template <class Scalar>
void check_sets() {
  Random random(2);
  for (const Index n : {1, 2, 7}) {
    for (const Index count : {1, 2, 9}) check_exact(random.normal<Scalar>(count, n));
  }
  check_exact<Scalar>(Matrix<Scalar>::Identity(5, 5));  // Every slice has rank one.
  CHECK(solve_two_sided<Scalar>(Matrix<Scalar>::Zero(3, 6)).factors[0].allFinite());
}

}  // namespace

int main() {
  return run_tests([] {
    check_sets<double>();
    check_sets<std::complex<double>>();
  });
}
