#include "instantiate/cpd.hpp"

#include <string>

#include "bindings/convert.hpp"

namespace jointdiag::bindings::cpd_topic {
namespace {

CpMethod to_method(const std::string& name) {
  if (name == "als") return CpMethod::als;
  if (name == "ncg") return CpMethod::ncg;
  if (name == "lm") return CpMethod::lm;
  require(name == "auto", "unknown method");
  return CpMethod::automatic;
}

template <class Scalar>
CpModel<Scalar> to_model(const py::object& pair) {
  CpModel<Scalar> model{to_vector(pair[py::int_(0)].cast<Array<double>>()), {}};
  for (const auto& factor : pair[py::int_(1)]) {
    model.factors.push_back(to_matrix(factor.cast<Array<Scalar>>()));
  }
  return model;
}

template <class Scalar>
py::tuple to_pair(const CpModel<Scalar>& model) {
  py::list factors;
  for (const auto& factor : model.factors) factors.append(to_array(factor));
  return py::make_tuple(to_array(model.weights), factors);
}

template <class Scalar>
py::dict decompose(const Array<Scalar>& array, std::optional<Index> rank, const std::string& method,
                   const std::optional<Array<bool>>& mask, bool nonnegative, const py::object& init,
                   const std::vector<Index>& fixed_modes, std::uint64_t seed,
                   const py::object& control) {
  const TensorView<Scalar> tensor{array.data(), Shape(array.shape(), array.shape() + array.ndim())};
  CpOptions<Scalar> options{
      to_control(control), to_method(method), nullptr, nonnegative, {}, fixed_modes, seed};
  if (mask) {
    require(Shape(mask->shape(), mask->shape() + mask->ndim()) == tensor.shape,
            "the mask must have the shape of the tensor");
    options.mask = mask->data();
  }
  if (!init.is_none()) options.init = to_model<Scalar>(init);
  const auto callback = to_callback<CpModel<Scalar>>(control, &to_pair<Scalar>);
  const auto result = without_gil([&] { return cpd(tensor, rank, options, callback); });
  py::dict fields = to_dict(result);
  fields["model"] = to_pair<Scalar>(result);
  fields["cancellation"] = result.cancellation;
  fields["twins"] = result.twins;
  return fields;
}

const Topic topic("cpd", [](py::module_& module) {
  module.def("decompose", &decompose<double>);
  module.def("decompose", &decompose<std::complex<double>>);
  module.attr("cancellation_limit") = cp::cancellation_limit;
});

}  // namespace
}  // namespace jointdiag::bindings::cpd_topic
