#pragma once

#include "jointdiag/linalg/product_blocking.hpp"

// Every matrix product of the library. Operands are views, Eigen matrices, or blocks, maps and
// transposes of them; `adjoint(x)` and `view(x).conjugate()` cost nothing. Nothing is allocated
// but a returned matrix.
namespace jointdiag {

enum class Update { assign, add, subtract };

template <class Operand>
using ScalarOf =
    std::remove_const_t<std::remove_pointer_t<decltype(view(std::declval<Operand>()).data)>>;

/// c = a b, c += a b or c -= a b. The target has the right size and overlaps no operand.
template <class Left, class Right, class Target>
void multiply(const Left& a, const Right& b, Target&& c, Update update = Update::assign) {
  using Scalar = ScalarOf<const Left&>;
  const Real<Scalar> sign = update == Update::subtract ? -1 : 1;
  detail::run_product<Scalar>(
      {view(a).read_only(), view(b).read_only(), view(c), sign, update != Update::assign, false});
}

template <class Left, class Right>
Matrix<ScalarOf<const Left&>> product(const Left& a, const Right& b) {
  Matrix<ScalarOf<const Left&>> c(view(a).rows, view(b).cols);
  multiply(a, b, c);
  return c;
}

/// `multiply` for a square target of which only the lower triangle is wanted, at half the cost.
/// The entries above the diagonal are left undefined.
template <class Left, class Right, class Target>
void multiply_lower(const Left& a, const Right& b, Target&& c, Update update = Update::assign) {
  using Scalar = ScalarOf<const Left&>;
  const Real<Scalar> sign = update == Update::subtract ? -1 : 1;
  detail::run_product<Scalar>(
      {view(a).read_only(), view(b).read_only(), view(c), sign, update != Update::assign, true});
}

/// Makes a square matrix Hermitian from its lower triangle.
template <class Scalar>
void mirror_lower(Matrix<Scalar>& matrix) {
  for (Index j = 0; j < matrix.cols(); ++j) {
    matrix(j, j) = std::real(matrix(j, j));
    for (Index i = 0; i < j; ++i) matrix(i, j) = conjugate(matrix(j, i));
  }
}

/// a a^H.
template <class Operand>
Matrix<ScalarOf<const Operand&>> gram(const Operand& a) {
  Matrix<ScalarOf<const Operand&>> c(view(a).rows, view(a).rows);
  c.setZero();
  multiply_lower(a, adjoint(a), c, Update::add);
  mirror_lower(c);
  return c;
}

}  // namespace jointdiag
