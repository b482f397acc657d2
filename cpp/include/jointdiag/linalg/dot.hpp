#pragma once

#include <algorithm>

#include "jointdiag/core/simd.hpp"

namespace jointdiag {

/// Re <a, b> of contiguous numbers, summed in blocks to keep its last digits.
template <class Scalar>
double real_dot(const Scalar* a, const Scalar* b, Index size) {
  using P = Pack<Real<Scalar>>;
  constexpr int n_sums = 4;
  constexpr Index step = n_sums * P::width;
  const auto* left = reinterpret_cast<const Real<Scalar>*>(a);
  const auto* right = reinterpret_cast<const Real<Scalar>*>(b);
  const Index count = size * n_parts<Scalar>;
  double total = 0;
  Index i = 0;
  while (i + step <= count) {
    P sums[n_sums] = {P::zero(), P::zero(), P::zero(), P::zero()};
    for (const Index end = std::min(count, i + 256 * step); i + step <= end; i += step) {
      unroll<n_sums>([&](int k) {
        const Index at = i + k * P::width;
        sums[k] = multiply_add(P::load(left + at), P::load(right + at), sums[k]);
      });
    }
    total += (sums[0] + sums[1] + sums[2] + sums[3]).sum();
  }
  for (; i < count; ++i) total += left[i] * right[i];
  return total;
}

/// The same for two plain Eigen matrices or vectors of one shape.
template <class Dense>
double real_dot(const Dense& a, const Dense& b) {
  return real_dot(a.data(), b.data(), a.size());
}

}  // namespace jointdiag
