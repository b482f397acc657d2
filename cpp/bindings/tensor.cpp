#include "instantiate/tensor.hpp"

#include <string>

#include "bindings/convert.hpp"

namespace jointdiag::bindings::tensor_topic {
namespace {

// In the order of their enumerations.
constexpr std::array method_names{"auto", "t-aluja", "t-aluja-a"};
constexpr std::array structure_names{"general", "indscal", "hermitian", "symmetric"};

template <class Enum, class Names>
Enum from_name(const Names& names, const std::string& name) {
  const auto found = std::find(names.begin(), names.end(), name);
  require(found != names.end(), "unknown method or structure");
  return static_cast<Enum>(found - names.begin());
}

template <class Scalar>
py::tuple to_tuple(const ModeMatrices<Scalar>& matrices) {
  py::tuple arrays(matrices.size());
  for (std::size_t mode = 0; mode < matrices.size(); ++mode)
    arrays[mode] = to_array(matrices[mode]);
  return arrays;
}

template <class Scalar>
py::dict diagonalize(const Array<Scalar>& array, std::optional<Index> n_components,
                     const std::string& method, const std::string& structure, const py::tuple& init,
                     const py::object& control) {
  const TensorView<Scalar> set{array.data(), Shape(array.shape(), array.shape() + array.ndim())};
  TensorOptions<Scalar> options{
      to_control(control), from_name<TensorMethod>(method_names, method), {}, n_components, {}};
  if (structure != "auto")
    options.structure = from_name<TensorStructure>(structure_names, structure);
  for (const auto& matrix : init) options.init.push_back(to_matrix(matrix.cast<Array<Scalar>>()));
  const auto callback = to_callback<ModeMatrices<Scalar>>(control, &to_tuple<Scalar>);
  const auto result = without_gil([&] { return diagonalize_tensors(set, options, callback); });
  py::dict fields = to_dict(result);
  fields["diagonalizers"] = to_tuple(result.diagonalizers);
  fields["factors"] = to_tuple(result.factors);
  fields["diagonals"] = to_array(result.diagonals);
  fields["structure"] = structure_names[static_cast<int>(result.structure)];
  fields["n_components"] = result.n_components;
  fields["collapsed"] = result.collapsed;
  fields["leakage"] = result.leakage;
  fields["is_least_squares"] = result.is_least_squares;
  fields["unique"] = result.unique;
  return fields;
}

const Topic topic("tensor", [](py::module_& module) {
  module.def("diagonalize", &diagonalize<double>);
  module.def("diagonalize", &diagonalize<std::complex<double>>);
});

}  // namespace
}  // namespace jointdiag::bindings::tensor_topic
