#pragma once

#include "bindings/convert.hpp"

namespace jointdiag::bindings {

/// An argument with any strides. Bind it with `noconvert`, so that it is never copied.
template <class Scalar>
using StridedArray = py::array_t<Scalar, 0>;

template <class Scalar>
View<const Scalar> to_samples(const StridedArray<Scalar>& array) {
  constexpr auto size = static_cast<py::ssize_t>(sizeof(Scalar));
  require(array.ndim() == 2 && array.shape(0) > 0, "expected samples as (channels, samples)");
  const auto whole = [&](int axis) {
    return array.shape(axis) < 2 || array.strides(axis) % size == 0;
  };
  const bool aligned = reinterpret_cast<std::uintptr_t>(array.data()) % alignof(Scalar) == 0;
  require(whole(0) && whole(1) && aligned, "expected aligned samples");
  return {array.data(),
          array.shape(0),
          array.shape(1),
          array.strides(0) / size,
          array.strides(1) / size,
          false};
}

}  // namespace jointdiag::bindings
