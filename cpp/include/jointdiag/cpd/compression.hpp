#pragma once

#include "jointdiag/core/random.hpp"
#include "jointdiag/cpd/factors.hpp"
#include "jointdiag/cpd/unfolding.hpp"
#include "jointdiag/linalg/decompositions.hpp"

namespace jointdiag::cp {

/// How hard compression looks for the dominant subspaces.
enum class Effort {
  quick,     ///< Finds what stands well above the noise, at about the cost of reading the tensor.
  thorough,  ///< Finds what the singular vectors would.
};

/// Adds the fibres of a mode, with random weights, onto about `n_fibres` of them. Every entry
/// counts, so that unlike a sample this misses no component of small support.
template <class Scalar>
Tensor<Scalar> fold_fibres(const TensorView<Scalar>& tensor, Index mode, Index n_fibres,
                           Random& random) {
  const Index before = count_entries(tensor.shape, 0, mode);
  const Index length = tensor.shape[mode];
  const Index after = count_entries(tensor.shape, mode + 1, tensor.order());
  const Index width = std::min(after, n_fibres);
  Tensor<Scalar> folded({(n_fibres + width - 1) / width, length, width});
  folded.entries.setZero();
  std::vector<Real<Scalar>> weights(after);
  for (Index slab = 0; slab < before; ++slab) {
    for (auto& weight : weights) weight = static_cast<Real<Scalar>>(random.uniform() - 0.5);
    const Scalar* source = tensor.data + slab * length * after;
    Scalar* target = &folded.entries(slab % folded.shape[0] * length * width);
    if (after == 1) add_scaled(target, source, weights[0], length);
    for (Index i = 0; after > 1 && i < length; ++i, source += after, target += width) {
      for (Index first = 0; first < after; first += width) {
        const Index count = std::min(width, after - first);
        Scalar* EIGEN_RESTRICT sums = target;
        for (Index a = 0; a < count; ++a) sums[a] += weights[first + a] * source[first + a];
      }
      if (after > 10000) check_interrupt();
    }
    if (slab % 64 == 63) check_interrupt();
  }
  return folded;
}

/// Subspace iteration from random directions, on the Gram matrix where forming it is the cheaper.
template <class Scalar>
Matrix<Scalar> iterate_basis(const TensorView<Scalar>& tensor, Index mode, Index size,
                             Index n_steps, Random& random, int n_threads) {
  const Index length = tensor.shape[mode];
  Matrix<Scalar> basis(length, size);
  for (Index i = 0; i < basis.size(); ++i) {
    basis(i) = static_cast<Real<Scalar>>(random.uniform() - 0.5);
  }
  if (length <= 3 * n_steps * size) {
    const Matrix<Scalar> gram = mode_gram(tensor, mode, n_threads);
    for (Index step = 0; step < n_steps; ++step) basis = orthonormalize(product(gram, basis));
    return basis;
  }
  for (Index step = 0; step < n_steps; ++step) {
    const auto projected = mode_product(tensor, mode, adjoint(basis), n_threads);
    basis = orthonormalize(mode_correlation(tensor, projected.view(), mode, n_threads));
  }
  return basis;
}

/// An orthonormal basis of the `size` dominant directions of a mode.
template <class Scalar>
Matrix<Scalar> dominant_basis(const TensorView<Scalar>& tensor, Index mode, Index size,
                              Effort effort, Random& random, int n_threads) {
  const bool quick = effort == Effort::quick;
  const int n_steps = quick ? 2 : 6;
  const Index n_fibres = tensor.size() / tensor.shape[mode];
  const Index n_folded = std::max<Index>(24 * size, n_fibres / 32);
  if (!quick || n_fibres < 2 * n_folded) {
    return iterate_basis(tensor, mode, size, n_steps, random, n_threads);
  }
  const Tensor<Scalar> folded = fold_fibres(tensor, mode, n_folded, random);
  return iterate_basis(folded.view(), 1, size, n_steps, random, n_threads);
}

/// A sequentially truncated multilinear SVD: the tensor is about its core times a basis per mode.
template <class Scalar>
class Compression {
 public:
  /// Cuts the modes longer than `size`, shortest first.
  Compression(const TensorView<Scalar>& tensor, Index size, Effort effort, Random& random,
              int n_threads)
      : core_(tensor), bases_(tensor.order()) {
    std::vector<Index> modes(tensor.order());
    std::iota(modes.begin(), modes.end(), 0);
    const auto key = [&](Index mode) { return std::pair(tensor.shape[mode], mode); };
    std::sort(modes.begin(), modes.end(), [&](Index a, Index b) { return key(a) < key(b); });
    for (const Index mode : modes) {
      const Index kept = std::min(size, core_.size() / core_.shape[mode]);
      // Cutting a mode by little costs more than it saves.
      if (4 * core_.shape[mode] <= 5 * kept) continue;
      bases_[mode] = dominant_basis(core_, mode, kept, effort, random, n_threads);
      storage_ = mode_product(core_, mode, adjoint(bases_[mode]), n_threads);
      core_ = storage_.view();
    }
  }
  Compression(const Compression&) = delete;
  Compression& operator=(const Compression&) = delete;

  const TensorView<Scalar>& core() const { return core_; }
  bool is_cut(Index mode) const { return bases_[mode].size() > 0; }

  /// The factors of the tensor, from those of the core.
  FactorList<Scalar> expand(FactorList<Scalar> factors) const {
    for (Index mode = 0; mode < core_.order(); ++mode) {
      if (is_cut(mode)) factors[mode] = product(bases_[mode], factors[mode]);
    }
    return factors;
  }

 private:
  TensorView<Scalar> core_;
  Tensor<Scalar> storage_;
  FactorList<Scalar> bases_;
};

}  // namespace jointdiag::cp
