#pragma once

#include "jointdiag/core/control.hpp"
#include "jointdiag/tensor/structure.hpp"

namespace jointdiag {

enum class TensorMethod {
  automatic,  ///< An algebraic start, sweeps, and the finish that suits the noise.
  t_aluja,
  t_aluja_a,
};

/// The tolerance bounds the largest shear of a named method's last sweep, and for the default the
/// relative decrease of the squared error that may be left.
template <class Scalar>
struct TensorOptions : Control {
  TensorMethod method = TensorMethod::automatic;
  std::optional<TensorStructure> structure;  ///< Empty: detected.
  std::optional<Index> n_components;         ///< Empty: the least numerical rank of a mode.
  ModeMatrices<Scalar> init;                 ///< Diagonalizers; tied modes take their leader's.
};

/// Components come in order of falling energy. The residual is the relative off-diagonal norm.
template <class Scalar>
struct TensorResult : Report {
  ModeMatrices<Scalar> diagonalizers;  ///< N x n, left inverses of the factors.
  ModeMatrices<Scalar> factors;        ///< Unit columns whose largest entry is real and positive.
  Matrix<Scalar> diagonals;            ///< K x N.
  TensorStructure structure = TensorStructure::general;
  Index n_components = 0;  ///< With `Status::rank_deficient`, the rank, and all else is empty.
  bool collapsed = false;  ///< Rows locked onto one component, which never counts as converged.
  /// For the default: the power that the misfit, taken as white noise, is expected to leak into
  /// the worst row of B A. Near one, the data does not determine the diagonalizers.
  double leakage = 0;
  bool unique =
      true;  ///< False if two components of a set of matrices have proportional diagonals.
  bool is_least_squares = false;  ///< Otherwise the result is that of sweeps.
};

namespace sets {

/// Refuses options that do not suit the set, and returns the most components to look for.
template <class Scalar>
Index checked_size(const TensorView<Scalar>& set, const TensorOptions<Scalar>& options) {
  require((set.order() == 3 || set.order() == 4) && set.size() > 0,
          "expected a set of matrices or of third-order tensors");
  require(set.order() == 4 || options.method == TensorMethod::automatic,
          "T-ALUJA needs a set of third-order tensors");
  require(fits_shape(options.structure.value_or(TensorStructure::general), set.shape),
          "tied modes must have the same length");
  require(options.max_iterations.value_or(1) > 0, "max_iterations must be positive");
  const auto& init = options.init;
  const Index shortest = *std::min_element(set.shape.begin() + 1, set.shape.end());
  const Index size = options.n_components.value_or(init.empty() ? shortest : init[0].rows());
  require(size >= 1 && size <= shortest, "n_components must be from 1 to the shortest mode");
  require(init.empty() || static_cast<Index>(init.size()) + 1 == set.order(),
          "init must hold one diagonalizer per mode");
  for (std::size_t mode = 0; mode < init.size(); ++mode) {
    require(init[mode].rows() == size && init[mode].cols() == set.shape[mode + 1],
            "each diagonalizer of init must have shape (n_components, length of its mode)");
  }
  return size;
}

}  // namespace sets
}  // namespace jointdiag
