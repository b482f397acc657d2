#include "instantiate/autoregressive.hpp"

#include "convert.hpp"

namespace jointdiag::bindings::autoregressive_topic {
namespace {

namespace ar = jointdiag::autoregressive;

ar::Variant to_variant(const std::string& name) {
  const std::vector<std::string> names{"mve", "mveo", "mvey", "mvep", "qmv"};
  const auto found = std::find(names.begin(), names.end(), name);
  require(found != names.end(), "unknown variant");
  return static_cast<ar::Variant>(found - names.begin());
}

/// `products` has a row per lag, as `lagged_products` returns it.
template <class Scalar>
ar::Statistics<Scalar> to_statistics(const Array<Scalar>& products, const Array<Scalar>& head,
                                     const Array<Scalar>& tail, double n_samples) {
  return {to_matrix(products).transpose(), to_matrix(head), to_matrix(tail), n_samples};
}

template <class Scalar>
py::array_t<Scalar> lagged_products(const Array<Scalar>& block, Index max_lag, Index n_own,
                                    int n_threads) {
  const auto signals = to_view(block);
  const auto sums =
      without_gil([&] { return ar::lagged_products(signals, max_lag, n_own, n_threads); });
  return py::array_t<Scalar>({sums.cols(), sums.rows()}, sums.data());
}

template <class Scalar>
double log_likelihood(const Array<Scalar>& products, const Array<Scalar>& head,
                      const Array<Scalar>& tail, double n_samples, const Array<Scalar>& unmixing,
                      const Array<Scalar>& partials) {
  return ar::log_likelihood(to_statistics(products, head, tail, n_samples), to_matrix(unmixing),
                            to_matrix(partials));
}

template <class Scalar>
py::dict fit(const Array<Scalar>& products, const Array<Scalar>& head, const Array<Scalar>& tail,
             double n_samples, const std::string& variant, bool relaxation,
             const std::vector<Index>& orders, const std::optional<Array<Scalar>>& filters,
             const std::optional<Array<Scalar>>& init, const py::object& control) {
  auto statistics = to_statistics(products, head, tail, n_samples);
  const ar::Options<Scalar> options{to_control(control),
                                    to_variant(variant),
                                    relaxation,
                                    orders,
                                    filters ? to_matrix(*filters) : Matrix<Scalar>(),
                                    init ? to_matrix(*init) : Matrix<Scalar>()};
  const auto callback = to_callback<Matrix<Scalar>>(
      control, [](const Matrix<Scalar>& unmixing) { return to_array(unmixing); });
  const auto result =
      without_gil([&] { return ar::fit(std::move(statistics), options, callback); });
  py::dict fields = to_dict(result);
  fields["unmixing"] = to_array(result.unmixing);
  fields["orders"] = to_array(result.orders);
  fields["partials"] = to_array(result.partials);
  fields["filters"] = to_array(result.filters);
  fields["cross_energies"] = to_array(result.cross_energies);
  fields["log_likelihood"] = result.log_likelihood;
  fields["likelihood_history"] = to_array(result.likelihood_history);
  return fields;
}

template <class Scalar>
void bind_scalar(py::module_& module) {
  module.def("lagged_products", &lagged_products<Scalar>);
  module.def("log_likelihood", &log_likelihood<Scalar>);
  module.def("fit", &fit<Scalar>);
}

void bind(py::module_& module) {
  bind_scalar<double>(module);
  bind_scalar<std::complex<double>>(module);
  module.def("default_order", &ar::default_order);
  module.attr("max_newton_sources") = ar::max_newton_sources;
}

const Topic topic("autoregressive", bind);

}  // namespace
}  // namespace jointdiag::bindings::autoregressive_topic
