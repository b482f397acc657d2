#include "check.hpp"
#include "instantiate/linalg.hpp"
#include "jointdiag/core/random.hpp"

using namespace jointdiag;

namespace {

template <class Scalar>
Scalar entry(const View<Scalar>& window, Index i, Index j) {
  return window.conjugated ? conjugate(window(i, j)) : window(i, j);
}

template <class Scalar>
void check_layout(Index rows, Index depth, Index cols, int layout, Random& random) {
  Matrix<Scalar> left = random.normal<Scalar>(rows, depth);
  Matrix<Scalar> right = random.normal<Scalar>(depth, cols);
  Matrix<Scalar> target = random.normal<Scalar>(rows, cols);
  Matrix<Scalar> before = target;
  const auto arrange = [&](Matrix<Scalar>& storage, int bit) {
    return (layout & bit) != 0 ? row_major(storage.data(), storage.rows(), storage.cols())
                               : view(storage);
  };
  const auto a = arrange(left, 1).conjugate((layout & 8) != 0);
  const auto b = arrange(right, 2).conjugate((layout & 16) != 0);
  const auto c = arrange(target, 4);
  const auto update = static_cast<Update>((layout + rows) % 3);
  multiply(a, b, c, update);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) {
      Scalar sum = 0;
      for (Index k = 0; k < depth; ++k) sum += entry(a, i, k) * entry(b, k, j);
      if (update == Update::subtract) sum = -sum;
      if (update != Update::assign) sum += arrange(before, 4)(i, j);
      CHECK(std::abs(sum - c(i, j)) <= 30 * epsilon<Scalar> * static_cast<Real<Scalar>>(depth + 1));
    }
  }
  const Matrix<Scalar> square = gram(a);
  for (Index i = 0; i < rows; ++i) {
    const Index j = (7 * i + layout) % rows;
    Scalar sum = 0;
    for (Index k = 0; k < depth; ++k) sum += entry(a, i, k) * conjugate(entry(a, j, k));
    CHECK(std::abs(sum - square(i, j)) <= 90 * epsilon<Scalar> * static_cast<Real<Scalar>>(depth));
  }
}

template <class Scalar>
void check_products() {
  Random random;
  const Index shapes[][3] = {{1, 1, 1},   {3, 0, 2},    {0, 3, 2},    {8, 8, 8},   {13, 5, 47},
                             {16, 16, 7}, {47, 201, 9}, {5, 1300, 6}, {1, 300, 1}, {26, 190, 400}};
  for (const auto& [rows, depth, cols] : shapes) {
    for (int layout = 0; layout < (is_complex<Scalar> ? 32 : 8); ++layout) {
      check_layout<Scalar>(rows, depth, cols, layout, random);
    }
  }
}

}  // namespace

int main() {
  return run_tests([] {
    check_products<float>();
    check_products<double>();
    check_products<std::complex<float>>();
    check_products<std::complex<double>>();
  });
}
