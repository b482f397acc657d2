#pragma once

#include <cstdint>

#include "jointdiag/cpd/dense_tensor.hpp"

namespace jointdiag::cp {

/// The tensor to fit. With missing entries, or at an extreme scale, it is a working copy.
template <class Scalar>
class Observations {
 public:
  /// `mask` is null, or one per entry and true where observed.
  explicit Observations(const TensorView<Scalar>& source, const bool* mask = nullptr)
      : tensor_(source), n_observed_(source.size()) {
    if (mask != nullptr) copy_observed(reinterpret_cast<const std::uint8_t*>(mask));
    energy_ = energy_of(tensor_);
    // The solvers form up to the fourth power of the entries.
    const double limit = std::pow(std::numeric_limits<Real<Scalar>>::max(), 0.125);
    if (!(energy_ < limit && energy_ > 1 / limit)) rescale();
  }
  Observations(const Observations&) = delete;
  Observations& operator=(const Observations&) = delete;

  /// The observed entries over `scale()`; the missing ones hold the latest guess.
  const TensorView<Scalar>& tensor() const { return tensor_; }
  /// Null if nothing is missing; otherwise one or zero for each entry.
  const std::uint8_t* observed() const { return observed_.empty() ? nullptr : observed_.data(); }
  /// Where guesses for the missing entries are written.
  Scalar* guesses() { return copy_.data(); }
  Index n_observed() const { return n_observed_; }
  double observed_share() const {
    return static_cast<double>(n_observed_) / static_cast<double>(tensor_.size());
  }
  /// The squared norm of the observed entries of `tensor()`.
  double energy() const { return energy_; }
  double scale() const { return scale_; }

  /// Guesses the mean of the observed entries for all the missing ones.
  void guess_mean() {
    Scalar sum = 0;
    for (Index i = 0; i < copy_.size(); ++i) sum += Real<Scalar>(observed_[i]) * copy_(i);
    const Scalar mean = sum / static_cast<Real<Scalar>>(n_observed_);
    for (Index i = 0; i < copy_.size(); ++i) {
      const auto seen = static_cast<Real<Scalar>>(observed_[i]);
      copy_(i) = seen * copy_(i) + (1 - seen) * mean;
    }
  }

 private:
  void copy_observed(const std::uint8_t* mask) {
    const Index size = tensor_.size();
    n_observed_ = size - std::count(mask, mask + size, 0);
    if (n_observed_ == size) return;
    observed_.resize(size);
    std::transform(mask, mask + size, observed_.begin(), [](auto flag) { return flag != 0; });
    copy_.resize(size);
    const Scalar zero = 0;
    for (Index i = 0; i < size; ++i) copy_(i) = *(mask[i] != 0 ? tensor_.data + i : &zero);
    tensor_.data = copy_.data();
  }

  void rescale() {
    const auto* parts = reinterpret_cast<const Real<Scalar>*>(tensor_.data);
    const Index count = tensor_.size() * n_parts<Scalar>;
    Real<Scalar> peak = 0;
    for (Index i = 0; i < count; ++i) {
      require(std::isfinite(parts[i]), "the tensor is not finite");
      peak = std::max(peak, std::abs(parts[i]));
    }
    if (peak == 0) return;
    copy_.resize(tensor_.size());
    for (Index i = 0; i < copy_.size(); ++i) copy_(i) = tensor_.data[i] / peak;
    tensor_.data = copy_.data();
    scale_ = peak;
    energy_ = energy_of(tensor_);
  }

  TensorView<Scalar> tensor_;
  Vector<Scalar> copy_;
  std::vector<std::uint8_t> observed_;
  Index n_observed_;
  double energy_ = 0;
  double scale_ = 1;
};

}  // namespace jointdiag::cp
