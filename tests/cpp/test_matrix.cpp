#include <vector>

#include "check.hpp"
#include "instantiate/matrix.hpp"

using namespace jointdiag;

namespace {

template <class Scalar>
struct Problem {
  Matrix<Scalar> mixing;
  RowMatrix<Scalar> matrices;  // One below the other.

  Problem(Index n, Index count, bool hermitian, bool definite, Real<Scalar> noise)
      : matrices(count * n, n) {
    Random random(n);
    mixing = orthonormalize(random.normal<Scalar>(n, n));
    mixing +=
        random.normal<Scalar>(n, n) * (Real<Scalar>(0.2) / std::sqrt(static_cast<Real<Scalar>>(n)));
    for (Index k = 0; k < count; ++k) {
      Matrix<Scalar> scaled = mixing;
      for (Index j = 0; j < n; ++j) {
        scaled.col(j) *= static_cast<Real<Scalar>>(random.uniform() + (definite ? 0.1 : -0.5));
      }
      const Matrix<Scalar> half = product(scaled, view(mixing).transpose().conjugate(hermitian)) +
                                  noise * random.normal<Scalar>(n, n);
      const Matrix<Scalar> mirrored = hermitian ? Matrix<Scalar>(half.adjoint()) : half.transpose();
      matrices.middleRows(k * n, n) = half + mirrored;
    }
  }

  MatrixStack<Scalar> stack() const {
    return {matrices.data(), matrices.rows() / matrices.cols(), matrices.cols()};
  }

  /// The largest share of a row of B A that lies outside its peak.
  double leak(const Diagonalization<Scalar>& result) const {
    const Matrix<Real<Scalar>> gains = product(result.diagonalizer, mixing).cwiseAbs();
    return (gains.rowwise().sum().array() / gains.rowwise().maxCoeff().array()).maxCoeff() - 1;
  }
};

template <class Scalar>
void check_methods(bool hermitian) {
  const double precision = std::sqrt(epsilon<Scalar>) * 100;
  for (int method = 0; method < static_cast<int>(MatrixMethod::orthogonal); ++method) {
    MatrixOptions<Scalar> options;
    options.method = static_cast<MatrixMethod>(method);
    if (is_complex<Scalar> && !hermitian && matrix::needs_hermitian(options)) continue;
    const Problem<Scalar> problem(5, 9, hermitian, options.method == MatrixMethod::pham, 0);
    const auto result = diagonalize(problem.stack(), options);
    CHECK(result.converged() && problem.leak(result) < precision);
  }
  for (const bool definite : {false, true}) {
    const Problem<Scalar> noisy(33, 140, hermitian, definite, Real<Scalar>(1e-3));
    MatrixOptions<Scalar> options;
    options.n_threads = 2;
    const auto result = diagonalize(noisy.stack(), options);
    CHECK(result.converged() && noisy.leak(result) < 0.03);
  }
  Problem<Scalar> flat(4, 6, hermitian, false, 0);
  flat.matrices.col(2).setZero();
  for (Index k = 0; k < 6; ++k) flat.matrices.row(4 * k + 2).setZero();
  CHECK(diagonalize(flat.stack()).status == Status::rank_deficient);
}

void check_roots() {
  // (x + 3)(x + 1)(x - 0.001)(x - 2)(x - 50).
  Polynomial<5> quintic{1};
  const std::vector<double> expected{-3, -1, 0.001, 2, 50};
  for (const double root : expected) {
    for (int power = 5; power >= 0; --power)
      quintic[power] = (power > 0 ? quintic[power - 1] : 0) - root * quintic[power];
  }
  const Roots roots = real_roots(quintic);
  CHECK(roots.count == 5);
  for (int i = 0; i < 5; ++i) CHECK(std::abs(roots.values[i] / expected[i] - 1) < 1e-10);
}

}  // namespace

int main() {
  return run_tests([] {
    check_roots();
    check_methods<double>(false);
    check_methods<std::complex<double>>(false);
    check_methods<std::complex<double>>(true);
    check_methods<float>(false);
    check_methods<std::complex<float>>(true);
  });
}
