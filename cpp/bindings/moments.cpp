#include "instantiate/moments.hpp"

#include "bindings/samples.hpp"

namespace jointdiag::bindings::moments {
namespace {

using separation::Centring;
using separation::Double;

template <class Scalar>
Centring<Scalar> to_centring(const Array<Scalar>& mean, const Array<double>& gain, Index n) {
  require(mean.size() == n && gain.size() == n, "expected a mean and a gain for each channel");
  return {to_vector(mean), to_vector(gain)};
}

template <class Scalar>
py::array totals(const StridedArray<Scalar>& array, double factor, int n_threads) {
  const auto samples = to_samples(array);
  return to_array(without_gil([&] { return separation::totals(samples, factor, n_threads); }));
}

template <class Scalar>
py::array scatter(const StridedArray<Scalar>& array, const Array<Double<Scalar>>& mean,
                  const Array<double>& gain, int n_threads) {
  const auto samples = to_samples(array);
  const auto centring = to_centring(mean, gain, samples.rows);
  return to_array(without_gil([&] { return separation::scatter(samples, centring, n_threads); }));
}

template <class Scalar>
py::array lagged_sums(const StridedArray<Scalar>& array, const Array<Double<Scalar>>& mean,
                      const Array<double>& gain, const std::vector<Index>& lags, Index n_own,
                      int n_threads) {
  const auto samples = to_samples(array);
  const auto centring = to_centring(mean, gain, samples.rows);
  const auto is_lag = [](Index lag) { return lag >= 0 && lag < Index{1} << 48; };
  require(!lags.empty() && std::all_of(lags.begin(), lags.end(), is_lag),
          "expected lags from zero on");
  require(n_own >= 0 && n_own <= samples.cols, "expected a part of the block");
  py::array_t<Double<Scalar>> sums({static_cast<Index>(lags.size()), samples.rows, samples.rows});
  auto* data = sums.mutable_data();
  without_gil([&] { separation::lagged_sums(samples, centring, lags, n_own, data, n_threads); });
  return std::move(sums);
}

template <class Scalar>
py::array segment_covariances(const StridedArray<Scalar>& array, const Array<Double<Scalar>>& mean,
                              const Array<double>& gain, Index length, int n_threads) {
  const auto samples = to_samples(array);
  const auto centring = to_centring(mean, gain, samples.rows);
  require(length > 0, "expected a positive length");
  py::array_t<Double<Scalar>> covariances({samples.cols / length, samples.rows, samples.rows});
  auto* data = covariances.mutable_data();
  without_gil([&] { separation::segment_covariances(samples, centring, length, data, n_threads); });
  return std::move(covariances);
}

template <class Scalar>
py::array transform(const StridedArray<Scalar>& array, const Array<Double<Scalar>>& mean,
                    const Array<double>& gain, const Array<Double<Scalar>>& weights, bool single,
                    int n_threads) {
  const auto samples = to_samples(array);
  const auto centring = to_centring(mean, gain, samples.rows);
  const auto matrix = to_matrix(weights);
  require(matrix.cols() == samples.rows, "expected a matrix with a column for each channel");
  const auto run = [&](auto output) -> py::array {
    py::array_t<decltype(output)> outputs({matrix.rows(), samples.cols});
    const auto target = row_major(outputs.mutable_data(), matrix.rows(), samples.cols);
    without_gil([&] { separation::transform(samples, centring, matrix, target, n_threads); });
    return std::move(outputs);
  };
  return single ? run(Single<Scalar>()) : run(Double<Scalar>());
}

template <class Scalar>
void bind(py::module_& module) {
  module.def("totals", &totals<Scalar>, py::arg().noconvert(), py::arg(), py::arg());
  module.def("scatter", &scatter<Scalar>, py::arg().noconvert(), py::arg(), py::arg(), py::arg());
  module.def("lagged_sums", &lagged_sums<Scalar>, py::arg().noconvert(), py::arg(), py::arg(),
             py::arg(), py::arg(), py::arg());
  module.def("segment_covariances", &segment_covariances<Scalar>, py::arg().noconvert(), py::arg(),
             py::arg(), py::arg(), py::arg());
  module.def("transform", &transform<Scalar>, py::arg().noconvert(), py::arg(), py::arg(),
             py::arg(), py::arg(), py::arg());
}

const Topic topic("moments", [](py::module_& module) {
  bind<double>(module);
  bind<float>(module);
  bind<std::complex<double>>(module);
  bind<std::complex<float>>(module);
});

}  // namespace
}  // namespace jointdiag::bindings::moments
