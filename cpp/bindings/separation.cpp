#include "instantiate/separation.hpp"

#include <cstring>

#include "bindings/samples.hpp"

namespace jointdiag::bindings::separate {
namespace {

using separation::Effort;
using separation::Refinement;
using separation::Score;

template <class Scalar>
using WhitenedArray = StridedArray<Single<Scalar>>;

// Scores travel as bytes, so that Dask can send them to its workers.
py::bytes to_bytes(const std::vector<Score>& scores) {
  return {reinterpret_cast<const char*>(scores.data()), scores.size() * sizeof(Score)};
}

std::vector<Score> to_scores(const std::string& bytes) {
  require(!bytes.empty() && bytes.size() % sizeof(Score) == 0, "expected the bytes of scores");
  std::vector<Score> scores(bytes.size() / sizeof(Score));
  std::memcpy(scores.data(), bytes.data(), bytes.size());
  return scores;
}

template <class Scalar>
py::tuple start(const WhitenedArray<Scalar>& array, const Array<Scalar>& rows, int level,
                int n_threads) {
  require(level >= 0 && level <= static_cast<int>(Effort::sweeps), "unknown effort");
  const auto samples = to_samples(array);
  const auto matrix = to_matrix(rows);
  const auto found = without_gil(
      [&] { return separation::non_gaussian_start(samples, matrix, Effort{level}, n_threads); });
  return py::make_tuple(to_array(found.unmixing), found.is_clear);
}

template <class Scalar>
py::array untangle(const WhitenedArray<Scalar>& array, const Array<Scalar>& rows, int n_threads) {
  const auto samples = to_samples(array);
  const auto matrix = to_matrix(rows);
  return to_array(without_gil([&] { return separation::untangle(samples, matrix, n_threads); }));
}

template <class Scalar>
py::array non_gaussianity(const WhitenedArray<Scalar>& array, const Array<Scalar>& unmixing,
                          int n_threads) {
  const auto samples = to_samples(array);
  const auto matrix = to_matrix(unmixing);
  return to_array(
      without_gil([&] { return separation::non_gaussianity(samples, matrix, n_threads); }));
}

template <class Scalar>
py::array score_sums(const WhitenedArray<Scalar>& array, const Array<Scalar>& unmixing,
                     const std::string& bytes, Index stretch, int n_threads) {
  const auto samples = to_samples(array);
  const auto matrix = to_matrix(unmixing);
  const auto scores = to_scores(bytes);
  return to_array(without_gil(
      [&] { return separation::score_sums(samples, matrix, scores, stretch, n_threads); }));
}

template <class Scalar>
py::array power_products(const WhitenedArray<Scalar>& array, const Array<Scalar>& unmixing,
                         int n_threads) {
  const auto samples = to_samples(array);
  const auto matrix = to_matrix(unmixing);
  return to_array(
      without_gil([&] { return separation::power_products(samples, matrix, n_threads); }));
}

template <class Scalar>
py::array power_correlations(const Array<Scalar>& unmixing, const Array<double>& sums,
                             double count) {
  return to_array(separation::power_correlations(to_matrix(sums), count, to_matrix(unmixing)));
}

template <class Scalar>
Refinement<Scalar> make_refinement(const Array<Scalar>& cells, double cell_size,
                                   const Array<double>& noise_powers, double n_samples,
                                   int n_threads) {
  return {{to_view(cells), noise_powers.size(), cell_size},
          to_vector(noise_powers),
          n_samples,
          n_threads};
}

template <class Scalar>
py::bytes refit(Refinement<Scalar>& refinement, const WhitenedArray<Scalar>& array,
                bool with_alphabets) {
  const auto samples = to_samples(array);
  without_gil([&] { refinement.refit(samples, with_alphabets); });
  return to_bytes(refinement.scores());
}

template <class Scalar>
double assess(Refinement<Scalar>& refinement, const py::object& sums, Index stretch) {
  std::optional<Matrix<double>> totals;
  if (!sums.is_none()) totals = to_matrix(sums.cast<Array<double>>());
  return without_gil([&] { return refinement.assess(totals, stretch); });
}

template <class Scalar>
py::tuple assessment(const Refinement<Scalar>& refinement) {
  const auto& seen = refinement.assessment();
  std::vector<double> non_gaussianity;
  for (const Score& score : refinement.scores()) non_gaussianity.push_back(score.non_gaussianity);
  return py::make_tuple(to_array(seen.leaks), to_array(seen.variances), to_array(seen.noise),
                        to_array(seen.score_weights), to_array(seen.cell_weights),
                        to_array(seen.information), to_array(non_gaussianity),
                        to_array(seen.cells.ratios), to_array(seen.cells.memory),
                        seen.cells.misfit);
}

template <class Scalar>
py::tuple cell_fit(const Refinement<Scalar>& refinement, const Array<Scalar>& rows, int n_threads) {
  const auto matrix = to_matrix(rows);
  const auto means = without_gil([&] { return refinement.cells().means(matrix, n_threads); });
  return py::make_tuple(means.misfit, to_array(means.memory), to_array(means.ratios));
}

template <class Scalar>
void bind(py::module_& module, const char* class_name) {
  using State = Refinement<Scalar>;
  const auto exact = py::arg().noconvert();
  module.def("start", &start<Scalar>, exact, py::arg(), py::arg(), py::arg());
  module.def("untangle", &untangle<Scalar>, exact, py::arg(), py::arg());
  module.def("non_gaussianity", &non_gaussianity<Scalar>, exact, py::arg(), py::arg());
  module.def("score_sums", &score_sums<Scalar>, exact, py::arg(), py::arg(), py::arg(), py::arg());
  module.def("power_products", &power_products<Scalar>, exact, py::arg(), py::arg());
  module.def("power_correlations", &power_correlations<Scalar>, exact, py::arg(), py::arg());
  py::class_<State>(module, class_name, py::module_local())
      .def(py::init(&make_refinement<Scalar>))
      .def("restart",
           [](State& state, const Array<Scalar>& rows) { state.restart(to_matrix(rows)); })
      .def("unmixing", [](const State& state) { return to_array(state.unmixing()); })
      .def("uses_scores", &State::uses_scores)
      .def("forget_steps", &State::forget_steps)
      .def("advance", &State::advance)
      .def("refit", &refit<Scalar>, exact, py::arg())
      .def("assess", &assess<Scalar>)
      .def("assessment", &assessment<Scalar>)
      .def("cell_fit", &cell_fit<Scalar>);
}

const Topic topic("separation", [](py::module_& module) {
  module.attr("gaussian_limit") = separation::gaussian_limit;
  bind<double>(module, "RealRefinement");
  bind<std::complex<double>>(module, "ComplexRefinement");
});

}  // namespace
}  // namespace jointdiag::bindings::separate
