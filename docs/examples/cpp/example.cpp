// Diagonalizes a set of matrices, then fits a CP model to the same numbers.
#include <cstdio>
#include <jointdiag/jointdiag.hpp>

namespace jd = jointdiag;

int main() try {
  constexpr jd::Index n = 4;
  constexpr jd::Index count = 10;
  jd::Random random(1);
  const jd::Matrix<double> mixing = random.normal<double>(n, n);
  jd::RowMatrix<double> matrices(count * n, n);  // One below the other.
  for (jd::Index k = 0; k < count; ++k) {
    const jd::Vector<double> diagonal = random.normal<double>(n, 1);
    matrices.middleRows(k * n, n) = mixing * diagonal.asDiagonal() * mixing.transpose();
  }

  const auto fit = jd::diagonalize(jd::MatrixStack<double>{matrices.data(), count, n});
  std::printf("off-diagonal residual: %.1e\n", fit.residual);

  const auto model = jd::cpd(jd::TensorView<double>{matrices.data(), {count, n, n}}, n);
  std::printf("CP residual: %.1e\n", model.residual);

  const bool exact = fit.residual < 1e-8 && model.residual < 1e-8;
  return fit.converged() && model.converged() && exact ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
