#include "instantiate/matrix.hpp"

#include "bindings/convert.hpp"

namespace jointdiag::bindings::matrices {

/// Positions in `jointdiag._matrices`'s lists of names: method, structure, refine and step.
using Choices = std::array<int, 4>;

template <class Enum>
Enum to_enum(int position, Enum last) {
  require(position >= 0 && position <= static_cast<int>(last), "unknown choice");
  return static_cast<Enum>(position);
}

/// The matrices of the last three axes; of the first set, if there are four.
template <class Scalar>
MatrixStack<Scalar> to_stack(const Array<Scalar>& array, int n_axes) {
  require(array.ndim() == n_axes && array.size() > 0 &&
              array.shape(n_axes - 1) == array.shape(n_axes - 2),
          "expected a stack of square matrices");
  return {array.data(), array.shape(n_axes - 3), array.shape(n_axes - 1)};
}

/// An optional argument with a leading axis: one item per set, or one for all.
template <class Scalar>
class PerSet {
 public:
  PerSet(const std::optional<Array<Scalar>>& array, Index n_sets) {
    if (!array) return;
    require(array->ndim() == 3 && (array->shape(0) == 1 || array->shape(0) == n_sets),
            "expected one item, or one per set");
    first_ = row_major(array->data(), array->shape(1), array->shape(2));
    stride_ = array->shape(0) == 1 ? 0 : first_.rows * first_.cols;
  }

  Matrix<Scalar> operator[](Index set) const {
    return Eigen::Map<const RowMatrix<Scalar>>(first_.data + set * stride_, first_.rows,
                                               first_.cols);
  }

 private:
  View<const Scalar> first_;
  Index stride_ = 0;
};

template <class Scalar>
using Optional = std::optional<Array<Scalar>>;

/// The results of all sets, written side by side without the GIL.
template <class Scalar>
class Stacked {
 public:
  Stacked(Index n_sets, Index count, Index n, Index n_channels)
      : diagonalizer_({n_sets, n, n_channels}),
        mixing_({n_sets, n_channels, n}),
        diagonals_({n_sets, count, n}),
        summaries_(n_sets) {}

  void put(Index set, Diagonalization<Scalar>&& result) {
    copy(result.diagonalizer, diagonalizer_, set);
    copy(result.mixing, mixing_, set);
    copy(result.diagonals, diagonals_, set);
    summaries_[set] = {to_name(result.status),
                       static_cast<int>(result.structure),
                       static_cast<int>(result.refinement),
                       result.n_iterations(),
                       result.residual,
                       result.unexplained,
                       result.unique};
    if (set == 0) history_ = std::move(result.history);
  }

  py::tuple to_tuple() const {
    return py::make_tuple(diagonalizer_, mixing_, diagonals_, to_array(history_), summaries_);
  }

 private:
  static void copy(const Matrix<Scalar>& from, py::array_t<Scalar>& to, Index set) {
    Eigen::Map<RowMatrix<Scalar>>(to.mutable_data() + set * from.size(), from.rows(), from.cols()) =
        from;
  }

  py::array_t<Scalar> diagonalizer_;
  py::array_t<Scalar> mixing_;
  py::array_t<Scalar> diagonals_;
  std::vector<std::tuple<const char*, int, int, int, double, double, bool>> summaries_;
  std::vector<double> history_;
};

/// Three axes are one set, and four a batch; the results have the leading axis either way.
template <class Scalar>
py::tuple solve(const Array<Scalar>& sets, const Choices& choices, const py::object& control,
                const Optional<double>& weights, const Optional<Scalar>& init,
                const Optional<Scalar>& projection, const Optional<Scalar>& expansion) {
  const bool batch = sets.ndim() == 4;
  const auto first = to_stack(sets, batch ? 4 : 3);
  const Index n_sets = batch ? sets.shape(0) : 1;
  MatrixOptions<Scalar> shared;
  static_cast<Control&>(shared) = to_control(control);
  shared.method = to_enum(choices[0], MatrixMethod::orthogonal);
  shared.structure = to_enum(choices[1], MatrixStructure::hermitian);
  shared.refinement = to_enum(choices[2], Refinement::likelihood);
  shared.step = to_enum(choices[3], StepRule::cubic);
  const PerSet<double> all_weights(weights, n_sets);
  const PerSet<Scalar> inits(init, n_sets);
  const PerSet<Scalar> projections(projection, n_sets);
  const PerSet<Scalar> expansions(expansion, n_sets);
  const auto options_of = [&](Index set) {
    MatrixOptions<Scalar> options = shared;
    options.weights = all_weights[set].reshaped();
    options.init = inits[set];
    if (projection) options.reduction = {projections[set], expansions[set]};
    return options;
  };
  const auto callback = to_callback<Matrix<Scalar>>(
      control, [](const Matrix<Scalar>& rows) { return to_array(rows); });
  Stacked<Scalar> results(n_sets, first.count, projection ? projection->shape(1) : first.size,
                          first.size);
  const auto visit = [&](Index set, const auto& solve_set) {
    try {
      results.put(set, solve_set());
    } catch (const std::invalid_argument&) {
      if (!batch) throw;
      // Python solves a refused set again on its own, to name it in the error.
      Diagonalization<Scalar> refused;
      refused.status = Status::rank_deficient;
      results.put(set, std::move(refused));
    }
  };
  without_gil(
      [&] { diagonalize_batch(first, n_sets, shared.n_threads, options_of, visit, callback); });
  return results.to_tuple();
}

/// The solver's channel scales and rank tolerance, for a reduction that agrees with it.
template <class Scalar>
py::tuple survey(const Array<Scalar>& matrices, bool balance) {
  const auto stack = to_stack(matrices, 3);
  const auto scales = without_gil([&] { return matrix::channel_scales(stack, {}, balance); });
  return py::make_tuple(to_array(scales), matrix::rank_tolerance(matrix::resolution(stack)));
}

const Topic topic("matrix", [](py::module_& module) {
  module.def("solve", &solve<double>);
  module.def("solve", &solve<std::complex<double>>);
  module.def("survey", &survey<double>);
  module.def("survey", &survey<std::complex<double>>);
});

}  // namespace jointdiag::bindings::matrices
