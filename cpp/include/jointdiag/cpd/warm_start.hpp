#pragma once

#include "jointdiag/core/random.hpp"
#include "jointdiag/cpd/misfit.hpp"
#include "jointdiag/cpd/model.hpp"

namespace jointdiag::cp {

/// Translates between a caller's model and the factors that the solvers work on.
template <class Scalar>
class WarmStart {
 public:
  /// The factor of a mode that is not fixed may have another length than the tensor.
  WarmStart(const CpModel<Scalar>& given, const Shape& shape, const std::vector<bool>& fixed)
      : given_(given), shape_(shape), fixed_(fixed), units_(given.factors) {
    const Index rank = given.weights.size();
    require(rank > 0 && given.factors.size() == shape.size(),
            "the start must have weights, and a factor for each mode");
    norms_.resize(rank, order_of(shape));
    for (Index mode = order_of(shape) - 1; mode >= 0; --mode) {
      const Matrix<Scalar>& factor = given.factors[mode];
      require(factor.rows() > 0 && factor.cols() == rank && !(fixed[mode] && is_resized(mode)),
              "a factor of the start has the wrong shape");
      for (Index r = 0; r < rank; ++r) norms_(r, mode) = normalize_column(units_[mode], r);
      if (!fixed[mode] && (carrier_ < 0 || is_resized(mode) || !is_resized(carrier_))) {
        carrier_ = mode;
      }
    }
    require(carrier_ >= 0, "at least one mode must not be fixed");
  }

  Factors<Scalar> start(Misfit<Scalar>& misfit, Random& random) const {
    FactorList<Scalar> list = units_;
    const std::vector<double> weights = starting_weights(misfit.data());
    for (Index mode = 0; mode < order_of(shape_); ++mode) {
      Matrix<Scalar>& factor = list[mode];
      factor.resize(shape_[mode], factor.cols());
      for (Index r = 0; r < factor.cols(); ++r) {
        if (fixed_[mode]) {
          scale_column(factor, r, Real<Scalar>(is_absent(r) ? 0 : 1));
        } else if (is_resized(mode) || norms_(r, mode) == 0) {
          for (Index i = 0; i < factor.rows(); ++i) factor(i, r) = Real<Scalar>(random.uniform());
          normalize_column(factor, r);
        }
        if (mode == carrier_) scale_column(factor, r, static_cast<Real<Scalar>>(weights[r]));
      }
    }
    Factors<Scalar> factors(list);
    misfit.constraints().clip(factors);
    for (Index mode = 0; mode < order_of(shape_); ++mode) {
      if (!is_resized(mode)) continue;
      misfit.value(factors);
      misfit.solve_mode(factors, mode);
    }
    return factors;
  }

  /// Keeps the given weights, order and fixed factors, and the norms of all other columns but those
  /// of one mode, which carries the scale.
  CpModel<Scalar> present(FactorList<Scalar> factors, double scale) const {
    CpModel<Scalar> model = given_;
    for (Index r = 0; r < given_.weights.size(); ++r) {
      double gain = is_absent(r) ? 0 : scale / given_.weights(r);
      for (Index mode = 0; mode < order_of(shape_); ++mode) {
        if (mode == carrier_) continue;
        const double norm = norms_(r, mode) > 0 ? norms_(r, mode) : 1;
        gain *= (fixed_[mode] ? 1 : normalize_column(factors[mode], r)) / norm;
        scale_column(factors[mode], r, static_cast<Real<Scalar>>(norm));
      }
      scale_column(factors[carrier_], r, static_cast<Real<Scalar>>(gain));
    }
    for (Index mode = 0; mode < order_of(shape_); ++mode) {
      if (!fixed_[mode]) model.factors[mode].swap(factors[mode]);
    }
    return model;
  }

 private:
  bool is_resized(Index mode) const { return given_.factors[mode].rows() != shape_[mode]; }

  /// Whether what is kept of the given model leaves no room for this component.
  bool is_absent(Index r) const {
    for (Index mode = 0; mode < order_of(shape_); ++mode) {
      if (fixed_[mode] && norms_(r, mode) == 0) return true;
    }
    return given_.weights(r) == 0;
  }

  /// The weights of the unit columns. A model at another scale than the data is brought to it.
  std::vector<double> starting_weights(const Observations<Scalar>& data) const {
    std::vector<double> logs;
    for (Index r = 0; r < given_.weights.size(); ++r) {
      logs.push_back(std::log(std::abs(given_.weights(r))) - std::log(data.scale()));
      for (Index mode = 0; mode < order_of(shape_); ++mode) logs[r] += std::log(norms_(r, mode));
    }
    const double excess = *std::max_element(logs.begin(), logs.end()) - std::log(data.energy()) / 2;
    const double shift = std::isfinite(excess) && (excess > 12 || excess < -5) ? excess : 0;
    for (Index r = 0; r < given_.weights.size(); ++r) {
      logs[r] = data.energy() > 0 ? std::copysign(std::exp(logs[r] - shift), given_.weights(r)) : 0;
    }
    return logs;
  }

  const CpModel<Scalar>& given_;
  Shape shape_;
  std::vector<bool> fixed_;
  FactorList<Scalar> units_;
  Matrix<double> norms_;
  Index carrier_ = -1;  ///< The mode that takes the scale: the first resized or free one.
};

}  // namespace jointdiag::cp
