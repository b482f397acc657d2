// Compiled but not run: every solver in all four scalar types, without warnings.
#include "jointdiag/jointdiag.hpp"

namespace jointdiag {

template <class Scalar>
bool solve_each(const Matrix<Scalar>& data) {
  return diagonalize(MatrixStack<Scalar>{data.data(), 3, 3}).converged() &&
         solve_two_sided(data, {}, {}).converged() &&
         diagonalize_tensors(TensorView<Scalar>{data.data(), {1, 3, 3, 3}}, {}).converged() &&
         cpd(TensorView<Scalar>{data.data(), {3, 3, 3}}, 2).converged() &&
         autoregressive::fit(data).converged();
}

template bool solve_each(const Matrix<float>&);
template bool solve_each(const Matrix<double>&);
template bool solve_each(const Matrix<std::complex<float>>&);
template bool solve_each(const Matrix<std::complex<double>>&);

}  // namespace jointdiag
