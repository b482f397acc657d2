#pragma once

#include "jointdiag/cpd/dense_tensor.hpp"

namespace jointdiag::sets {

/// A set of shape (K, N, N, N), laid out for updates of whole slices: one plane per part, with
/// the set's index running fastest, so that a slice of any mode is a few contiguous runs.
template <class Scalar>
class SliceSet {
  using T = Real<Scalar>;
  using P = Pack<T>;

 public:
  /// <pivot, target> and |pivot|^2.
  struct Overlap {
    Scalar product;
    T energy;
  };

  explicit SliceSet(const TensorView<Scalar>& set)
      : n_(set.shape[1]),
        count_(set.shape[0] < P::width ? set.shape[0] : P::padded(set.shape[0])),
        strides_{n_ * n_ * count_, n_ * count_, count_},
        plane_(n_ * strides_[0] + 16 * P::width),  // The gap keeps the planes in other cache sets.
        parts_(Vector<T>::Zero(n_parts<Scalar> * plane_)) {
    const Index cube = n_ * n_ * n_;
    for (Index i = 0; i < cube; ++i) {
      for (Index k = 0; k < set.shape[0]; ++k) {
        parts_(i * count_ + k) = std::real(set.data[k * cube + i]);
        if (is_complex<Scalar>) parts_(plane_ + i * count_ + k) = std::imag(set.data[k * cube + i]);
      }
    }
  }

  /// Over two slices of a mode, without the place where the target meets the diagonal.
  Overlap off_diagonal_overlap(int mode, Index target, Index pivot) const {
    const Index stride = strides_[mode];
    const Index apart = (target - pivot) * stride;
    const Index diagonal = target * (strides_[0] + strides_[1] + strides_[2]);
    const Overlap all = overlap(pivot * stride, apart, stride, strides_[0] / stride);
    const Overlap own = overlap(diagonal - apart, apart, count_, 1);
    return {all.product - own.product, all.energy - own.energy};
  }

  /// Adds `factor` times the pivot slice to the target slice.
  void shear(int mode, Index target, Index pivot, Scalar factor) {
    const Index length = strides_[mode];
    const Index plane = plane_;
    const T real = std::real(factor);
    const T imaginary = std::imag(factor);
    for (Index run = 0; run < n_ * strides_[0]; run += n_ * length) {
      const T* EIGEN_RESTRICT from = parts_.data() + run + pivot * length;
      T* EIGEN_RESTRICT to = parts_.data() + run + target * length;
      Index i = 0;
      for (; i + P::width <= length; i += P::width) {
        const P x = P::load(from + i);
        P sum = multiply_add(P::all(real), x, P::load(to + i));
        if constexpr (is_complex<Scalar>) {
          const P y = P::load(from + plane + i);
          const P other = multiply_add(P::all(real), y, P::load(to + plane + i));
          multiply_add(P::all(imaginary), x, other).store(to + plane + i);
          sum = multiply_add(P::all(-imaginary), y, sum);
        }
        sum.store(to + i);
      }
      for (; i < length; ++i) {
        const Scalar change = factor * at(from + i);
        to[i] += std::real(change);
        if (is_complex<Scalar>) to[plane + i] += std::imag(change);
      }
    }
  }

 private:
  Scalar at(const T* real) const {
    return make_scalar<Scalar>(*real, real[is_complex<Scalar> ? plane_ : 0]);
  }

  Overlap overlap(Index start, Index apart, Index length, Index n_runs) const {
    // Each product has its own sum, so that none waits for another.
    P real[2] = {P::zero(), P::zero()};
    P imaginary[2] = {P::zero(), P::zero()};
    P energy[2] = {P::zero(), P::zero()};
    Overlap rest{0, 0};
    for (Index run = 0; run < n_runs; ++run) {
      const T* pivot = parts_.data() + start + run * n_ * length;
      const T* target = pivot + apart;
      // The second operand is the imaginary part, or the next vector of a real run.
      const Index second = is_complex<Scalar> ? plane_ : P::width;
      constexpr Index step = is_complex<Scalar> ? P::width : 2 * P::width;
      const auto add = [&](int sum, Index i) {
        const P x = P::load(pivot + i);
        real[sum] = multiply_add(x, P::load(target + i), real[sum]);
        energy[sum] = multiply_add(x, x, energy[sum]);
      };
      Index i = 0;
      for (; i + step <= length; i += step) {
        add(0, i);
        add(1, i + second);
        if constexpr (is_complex<Scalar>) {
          imaginary[0] =
              multiply_add(P::load(pivot + i), P::load(target + second + i), imaginary[0]);
          imaginary[1] =
              multiply_add(P::load(pivot + second + i), P::load(target + i), imaginary[1]);
        }
      }
      if (!is_complex<Scalar> && i + P::width <= length) add(0, std::exchange(i, i + P::width));
      for (; i < length; ++i) {
        rest.product += conjugate(at(pivot + i)) * at(target + i);
        rest.energy += abs2(at(pivot + i));
      }
    }
    return {rest.product +
                make_scalar<Scalar>((real[0] + real[1]).sum(), (imaginary[0] - imaginary[1]).sum()),
            rest.energy + (energy[0] + energy[1]).sum()};
  }

  Index n_;
  Index count_;  ///< K, padded with zeros.
  Index strides_[3];
  Index plane_;
  Vector<T> parts_;
};

}  // namespace jointdiag::sets
