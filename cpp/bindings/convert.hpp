#pragma once

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>
#include <utility>
#include <vector>

#include "jointdiag/core/control.hpp"
#include "jointdiag/linalg/view.hpp"

namespace jointdiag::bindings {

namespace py = pybind11;

/// A file-level `const Topic` adds a submodule to the extension.
struct Topic {
  using Bind = void (*)(py::module_&);
  Topic(const char* name, Bind bind) noexcept { all().emplace_back(name, bind); }
  static std::vector<std::pair<const char*, Bind>>& all() {
    static std::vector<std::pair<const char*, Bind>> topics;
    return topics;
  }
};

/// An argument in C order. With one overload per type, each array reaches its own uncopied.
template <class Scalar>
using Array =
    py::array_t<Scalar, int{py::array::c_style} | int{py::detail::npy_api::NPY_ARRAY_ALIGNED_}>;

template <class Scalar>
View<const Scalar> to_view(const Array<Scalar>& array) {
  require(array.ndim() == 2, "expected an array with two axes");
  return row_major(array.data(), array.shape(0), array.shape(1));
}

template <class Scalar>
Matrix<Scalar> to_matrix(const Array<Scalar>& array) {
  const auto source = to_view(array);
  return Eigen::Map<const RowMatrix<Scalar>>(source.data, source.rows, source.cols);
}

template <class Scalar>
Vector<Scalar> to_vector(const Array<Scalar>& array) {
  require(array.ndim() == 1, "expected an array with one axis");
  return Eigen::Map<const Vector<Scalar>>(array.data(), array.size());
}

template <class Scalar>
py::array_t<Scalar> to_array(const Matrix<Scalar>& matrix) {
  py::array_t<Scalar> array({matrix.rows(), matrix.cols()});
  Eigen::Map<RowMatrix<Scalar>>(array.mutable_data(), matrix.rows(), matrix.cols()) = matrix;
  return array;
}

template <class Scalar>
py::array_t<Scalar> to_array(const Vector<Scalar>& vector) {
  return py::array_t<Scalar>(vector.size(), vector.data());
}

template <class Scalar>
py::array_t<Scalar> to_array(const std::vector<Scalar>& values) {
  return py::array_t<Scalar>(static_cast<py::ssize_t>(values.size()), values.data());
}

/// Reads a `jointdiag._control.Control`.
inline Control to_control(const py::handle& control) {
  Control options{control.attr("tol").cast<std::optional<double>>(),
                  control.attr("max_iter").cast<std::optional<int>>(),
                  control.attr("n_threads").cast<int>()};
  require(options.n_threads >= 1, "n_threads must be positive");
  return options;
}

/// The monitor of a `Control` as a callback; `convert` makes a Python object of an estimate.
template <class Estimate, class Convert>
Callback<Estimate> to_callback(py::handle control, Convert convert) {
  if (!control.attr("monitored").cast<bool>()) return {};
  return [control, convert](int n_iterations, double residual, const Estimate& estimate) {
    const py::gil_scoped_acquire gil;
    return control.attr("notify")(n_iterations, residual, convert(estimate)).template cast<bool>();
  };
}

inline const char* to_name(Status status) {
  constexpr const char* names[] = {"converged", "iteration_limit", "stalled", "stopped",
                                   "rank_deficient"};
  return names[static_cast<int>(status)];
}

/// The start of every solver's answer: `status`, `residual` and `history`.
inline py::dict to_dict(const Report& report) {
  py::dict fields;
  fields["status"] = to_name(report.status);
  fields["residual"] = report.residual;
  fields["history"] = to_array(report.history);
  return fields;
}

/// Runs `work` with the GIL released, and lets Ctrl-C end it.
template <class Work>
auto without_gil(const Work& work) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds interval(100);
  auto next_poll = Clock::now() + interval;
  const py::gil_scoped_release released;
  const InterruptScope scope([&] {
    if (Clock::now() < next_poll) return;
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    next_poll = Clock::now() + interval;
  });
  return work();
}

}  // namespace jointdiag::bindings
