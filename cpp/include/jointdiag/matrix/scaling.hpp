#pragma once

#include "jointdiag/core/simd.hpp"
#include "jointdiag/matrix/options.hpp"

namespace jointdiag::matrix {

/// The largest modulus of each entry's parts over the matrices of positive weight.
/// Throws if any matrix is not finite.
template <class Scalar>
Matrix<Real<Scalar>> entry_peaks(const MatrixStack<Scalar>& stack, const Vector<double>& weights) {
  using T = Real<Scalar>;
  using P = Pack<T>;
  const Index n = stack.size;
  const Index length = n * n * n_parts<Scalar>;
  Vector<T> peaks = Vector<T>::Zero(length);
  P poison = P::zero();  // Zero times anything but a finite number is NaN.
  T tail_poison = 0;
  for (Index k = 0; k < stack.count; ++k) {
    const T* values = reinterpret_cast<const T*>(stack.matrix(k));
    const T kept = weights.size() == 0 || weights[k] > 0 ? 1 : 0;
    Index at = 0;
    for (; at + P::width <= length; at += P::width) {
      const P size = abs(P::load(values + at));
      poison += size * P::zero();
      max(size * P::all(kept), P::load(&peaks[at])).store(&peaks[at]);
    }
    for (; at < length; ++at) {
      tail_poison += values[at] * 0;
      peaks[at] = std::max(peaks[at], kept * std::abs(values[at]));
    }
  }
  require(poison.sum() + tail_poison == 0, "matrices is not finite");
  Matrix<T> largest(n, n);
  for (Index at = 0; at < n * n; ++at) {
    largest(at) = std::max(peaks[at * n_parts<Scalar>], peaks[(at + 1) * n_parts<Scalar> - 1]);
  }
  return largest;
}

/// Factors s for which the entries s_i M_ij s_j peak near 1. They are all equal unless the
/// channels are in very different units, since unequal ones would colour white noise.
template <class Scalar>
Vector<Real<Scalar>> channel_scales(const MatrixStack<Scalar>& stack, const Vector<double>& weights,
                                    bool balance) {
  using T = Real<Scalar>;
  constexpr T different_units = 300;
  const Index n = stack.size;
  const Matrix<T> peaks = entry_peaks(stack, weights);
  require(peaks.maxCoeff() > 0, "matrices has no variance: every matrix that counts is zero");
  Vector<T> scales = Vector<T>::Constant(n, 1 / std::sqrt(peaks.maxCoeff()));
  Vector<T> channel_peaks(n);
  // Ruiz's equilibration halves the spread of the logarithms in each round.
  for (int round = 0; balance && round < 30; ++round) {
    for (Index i = 0; i < n; ++i) {
      T peak = 0;
      for (Index j = 0; j < n; ++j) {
        peak = std::max(peak, std::max(peaks(i, j), peaks(j, i)) * scales[j] * scales[i]);
      }
      channel_peaks[i] = peak > 0 ? peak : 1;
    }
    if (channel_peaks.minCoeff() * (round == 0 ? different_units : T(1.01)) > 1) break;
    scales.array() /= channel_peaks.array().sqrt();
  }
  return scales;
}

/// The relative rounding of the values. Single precision counts even if it was cast back, which
/// shows in numbers that use most of its digits and no more.
template <class Scalar>
double resolution(const MatrixStack<Scalar>& stack) {
  const auto* values = reinterpret_cast<const Real<Scalar>*>(stack.data);
  const Index length = stack.count * stack.size * stack.size * n_parts<Scalar>;
  bool long_fraction = false;
  for (Index at = 0; at < std::min<Index>(length, 4096); ++at) {
    int exponent = 0;
    const double fraction = std::frexp(static_cast<double>(values[at]), &exponent);
    if (fraction * 0x1p24 != std::floor(fraction * 0x1p24)) return epsilon<Scalar>;
    long_fraction = long_fraction || fraction * 0x1p22 != std::floor(fraction * 0x1p22);
  }
  return long_fraction ? epsilon<float> : epsilon<Scalar>;
}

/// Directions below this share of the typical singular value of [M_1 ... M_K] are rounding.
inline double rank_tolerance(double resolution) { return std::max(4 * resolution, 1e-13); }

}  // namespace jointdiag::matrix
