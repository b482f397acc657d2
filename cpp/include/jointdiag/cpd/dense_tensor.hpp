#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

#include "jointdiag/linalg/dot.hpp"

namespace jointdiag {

using Shape = std::vector<Index>;

/// The product of the lengths of the modes from `first` up to, but without, `end`.
inline Index count_entries(const Shape& shape, Index first, Index end) {
  return std::accumulate(shape.begin() + first, shape.begin() + end, Index{1}, std::multiplies<>());
}

inline Index order_of(const Shape& shape) { return static_cast<Index>(shape.size()); }

inline Index count_entries(const Shape& shape) { return count_entries(shape, 0, order_of(shape)); }

/// Someone else's dense tensor, in C order: the last index runs fastest.
template <class Scalar>
struct TensorView {
  const Scalar* data = nullptr;
  Shape shape;

  Index order() const { return order_of(shape); }
  Index size() const { return count_entries(shape); }
  Eigen::Map<const Vector<Scalar>> entries() const { return {data, size()}; }
};

/// A dense tensor in C order that owns its entries.
template <class Scalar>
struct Tensor {
  Shape shape;
  Vector<Scalar> entries;

  Tensor() = default;
  /// The entries are left undefined.
  explicit Tensor(const Shape& lengths) : shape(lengths), entries(count_entries(lengths)) {}
  explicit Tensor(const TensorView<Scalar>& source)
      : shape(source.shape), entries(source.entries()) {}

  TensorView<Scalar> view() const { return {entries.data(), shape}; }
};

/// target += gain source, for contiguous numbers.
template <class Scalar>
void add_scaled(Scalar* target, const Scalar* source, double gain, Index size) {
  using Parts = Vector<Real<Scalar>>;
  const Index count = size * n_parts<Scalar>;
  Eigen::Map<Parts>(reinterpret_cast<Real<Scalar>*>(target), count) +=
      static_cast<Real<Scalar>>(gain) *
      Eigen::Map<const Parts>(reinterpret_cast<const Real<Scalar>*>(source), count);
}

template <class Scalar>
void add_scaled(Matrix<Scalar>& target, const Matrix<Scalar>& source, double gain) {
  add_scaled(target.data(), source.data(), gain, target.size());
}

/// The squared norm.
template <class Scalar>
double energy_of(const TensorView<Scalar>& tensor) {
  return real_dot(tensor.data, tensor.data, tensor.size());
}

/// A copy whose mode i is the source's mode `modes[i]`.
template <class Scalar>
Tensor<Scalar> permute_modes(const TensorView<Scalar>& source, const std::vector<Index>& modes) {
  Shape shape;
  std::vector<Index> strides;
  for (const Index mode : modes) {
    shape.push_back(source.shape[mode]);
    strides.push_back(count_entries(source.shape, mode + 1, source.order()));
  }
  Tensor<Scalar> permuted(shape);
  std::vector<Index> position(shape.size(), 0);
  Index offset = 0;
  for (Scalar& entry : permuted.entries) {
    entry = source.data[offset];
    for (Index mode = source.order() - 1; mode >= 0; --mode) {
      offset += strides[mode];
      if (++position[mode] < shape[mode]) break;
      offset -= shape[mode] * strides[mode];
      position[mode] = 0;
    }
  }
  return permuted;
}

}  // namespace jointdiag
