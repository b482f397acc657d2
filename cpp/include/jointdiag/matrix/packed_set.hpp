#pragma once

#include <array>

#include "jointdiag/linalg/product.hpp"
#include "jointdiag/matrix/lanes.hpp"
#include "jointdiag/matrix/matrix_set.hpp"

namespace jointdiag::matrix {

/// Symmetry policies. `Symmetric` serves real and complex symmetric sets.
struct Symmetric {
  static constexpr bool conjugates = false;
};
struct Hermitian {
  static constexpr bool conjugates = true;
};

template <class Symmetry, class Scalar>
Scalar mirror(Scalar value) {
  return Symmetry::conjugates ? conjugate(value) : value;
}

template <class Scalar, int Size>
using SmallVector = std::array<Scalar, Size>;
template <class Scalar, int Size>
using SmallMatrix = std::array<SmallVector<Scalar, Size>, Size>;

/// The lower triangles of R_k = B M_k B^+, with the K values of an entry side by side. Every
/// update then runs along whole vectors, and updating a row updates its column too.
template <class Scalar, class Symmetry>
class PackedSet {
  using T = Real<Scalar>;
  using L = Lanes<Scalar>;
  static constexpr bool flips = Symmetry::conjugates;
  static constexpr Index width = Pack<T>::width;

 public:
  PackedSet(const MatrixSet<Scalar>& set, const Matrix<Scalar>& rows)
      : n_(set.n),
        stride_(Pack<T>::padded(set.count) * n_parts<Scalar>),
        values_(Vector<T>::Zero(n_ * (n_ + 1) / 2 * stride_)) {
    Matrix<Scalar> half(n_, n_);
    Matrix<Scalar> transformed(n_ * n_, width);
    for (Index first = 0; first < set.count; first += width) {
      const Index number = std::min(width, set.count - first);
      for (Index lane = 0; lane < number; ++lane) {
        multiply(rows, set.matrices(first + lane, 1), half);
        multiply_lower(half, set.dagger(rows), column_major(&transformed(0, lane), n_, n_));
      }
      for (Index i = 0; i < n_; ++i) {
        for (Index j = 0; j <= i; ++j) {
          T* to = entry(i, j) + first * n_parts<Scalar>;
          for (Index lane = 0; lane < number; ++lane) {
            const Scalar value = transformed(i + j * n_, lane);
            to[lane] = std::real(value);
            if (is_complex<Scalar> && !(flips && i == j)) to[width + lane] = std::imag(value);
          }
        }
      }
    }
  }

  Index size() const { return n_; }

  /// The sum of |R_k|^2, entry by entry.
  Matrix<T> energy() const {
    Matrix<T> sums(n_, n_);
    for (Index i = 0; i < n_; ++i) {
      for (Index j = 0; j <= i; ++j) {
        const Eigen::Map<const Vector<T>> values(entry(i, j), stride_);
        sums(i, j) = sums(j, i) = values.squaredNorm();
      }
    }
    return sums;
  }

  void scale_rows(const Vector<T>& factors) {
    for (Index i = 0; i < n_; ++i) {
      for (Index j = 0; j <= i; ++j) {
        Eigen::Map<Vector<T>>(entry(i, j), stride_) *= factors[i] * factors[j];
      }
    }
  }

  /// The Gram matrix, over k, of (R_ii, R_ij, R_ji, R_jj).
  SmallMatrix<Scalar, 4> corner_gram(Index i, Index j) const {
    L ii_ii, ij_ij, jj_jj, ii_ij, ii_jj, ij_jj, ij_ji;
    for_corner(*this, i, j, [&](const L& ii, const L& ij, const L& jj) {
      ii_ii = ii_ii.plus_square(ii);
      ij_ij = ij_ij.plus_square(ij);
      jj_jj = jj_jj.plus_square(jj);
      ii_ij = ii_ij.plus_inner(ii, ij);
      ii_jj = ii_jj.plus_inner(ii, jj);
      ij_jj = ij_jj.plus_inner(ij, jj);
      if constexpr (flips) ij_ji = ij_ji.plus_inner(ij, ij.template conjugate_if<true>());
    });
    const Scalar off = ij_ij.energy();
    const Scalar upper = ii_ij.sum();
    const Scalar lower = ij_jj.sum();
    SmallMatrix<Scalar, 4> gram{{{ii_ii.energy(), upper, mirror<Symmetry>(upper), ii_jj.sum()},
                                 {0, off, flips ? ij_ji.sum() : off, lower},
                                 {0, 0, off, mirror<Symmetry>(lower)},
                                 {0, 0, 0, jj_jj.energy()}}};
    for (int a = 1; a < 4; ++a) {
      for (int b = 0; b < a; ++b) gram[a][b] = conjugate(gram[b][a]);
    }
    return gram;
  }

  /// <R_jj, R_ij> and |R_jj|^2.
  std::pair<Scalar, T> pivot_products(Index i, Index j) const {
    L cross, pivot;
    for_corner(*this, i, j, [&](const L& /*ii*/, const L& ij, const L& jj) {
      cross = cross.plus_inner(jj, ij);
      pivot = pivot.plus_square(jj);
    });
    return {cross.sum(), pivot.energy()};
  }

  /// The Gram matrix of (R_iq, R_jq), over k and all q outside the pair.
  SmallMatrix<Scalar, 2> border_gram(Index i, Index j) const {
    // Two sets of sums hide the latency of the additions.
    constexpr int ways = is_complex<Scalar> ? 1 : 2;
    L first[ways], cross[ways], second[ways];
    const Index stride = stride_;
    for_border(*this, i, j, [&](const T* a, auto flip_a, const T* b, auto flip_b) {
      const auto add = [&](int way, Index at) {
        const L x = L::load(a + at).template conjugate_if<flip_a>();
        const L y = L::load(b + at).template conjugate_if<flip_b>();
        first[way] = first[way].plus_square(x);
        cross[way] = cross[way].plus_inner(x, y);
        second[way] = second[way].plus_square(y);
      };
      Index at = 0;
      for (; at + ways * L::size <= stride; at += ways * L::size) {
        unroll<ways>([&](int way) { add(way, at + way * L::size); });
      }
      if (at < stride) add(0, at);
    });
    SmallMatrix<Scalar, 2> gram{};
    unroll<ways>([&](int way) {
      gram[0][0] += first[way].energy();
      gram[0][1] += cross[way].sum();
      gram[1][1] += second[way].energy();
    });
    gram[1][0] = conjugate(gram[0][1]);
    return gram;
  }

  /// Row i += u row j, and the same for the columns.
  void apply(Scalar u, Index i, Index j) {
    const L factor = L::all(u);
    const Index stride = stride_;
    for_border(*this, i, j, [=](T* a, auto flip_a, const T* b, auto flip_b) {
      const L own = factor.template conjugate_if<flip_a>();
      for (Index at = 0; at < stride; at += L::size) {
        const L y = L::load(b + at).template conjugate_if<flip_a != flip_b>();
        L::load(a + at).plus(own, y).store(a + at);
      }
    });
    for_corner(*this, i, j, [=](L& ii, L& ij, const L& jj) {
      ii = ii.plus(factor, ij.template conjugate_if<flips>());
      ij = ij.plus(factor, jj);
      ii = ii.plus(factor.template conjugate_if<flips>(), ij);
    });
  }

  /// Multiplies rows (i, j) by a matrix, and the same for the columns.
  void apply(const SmallMatrix<Scalar, 2>& transform, Index i, Index j) {
    const L t00 = L::all(transform[0][0]), t01 = L::all(transform[0][1]);
    const L t10 = L::all(transform[1][0]), t11 = L::all(transform[1][1]);
    const auto mix = [](const L& p, const L& x, const L& q, const L& y) {
      return L().plus(p, x).plus(q, y);
    };
    const Index stride = stride_;
    for_border(*this, i, j, [=](T* a, auto flip_a, T* b, auto flip_b) {
      for (Index at = 0; at < stride; at += L::size) {
        const L x = L::load(a + at).template conjugate_if<flip_a>();
        const L y = L::load(b + at).template conjugate_if<flip_b>();
        mix(t00, x, t01, y).template conjugate_if<flip_a>().store(a + at);
        mix(t10, x, t11, y).template conjugate_if<flip_b>().store(b + at);
      }
    });
    for_corner(*this, i, j, [=](L& ii, L& ij, L& jj) {
      const auto c = [](const L& value) { return value.template conjugate_if<flips>(); };
      const L top_left = mix(t00, ii, t01, c(ij)), top_right = mix(t00, ij, t01, jj);
      const L low_left = mix(t10, ii, t11, c(ij)), low_right = mix(t10, ij, t11, jj);
      ii = mix(c(t00), top_left, c(t01), top_right);
      ij = mix(c(t10), top_left, c(t11), top_right);
      jj = mix(c(t10), low_left, c(t11), low_right);
    });
  }

 private:
  T* entry(Index i, Index j) { return values_.data() + (i * (i + 1) / 2 + j) * stride_; }
  const T* entry(Index i, Index j) const {
    return values_.data() + (i * (i + 1) / 2 + j) * stride_;
  }

  /// Visits R_iq and R_jq for each q outside the pair, saying which are stored conjugated.
  template <class Self, class Visit>
  static EIGEN_ALWAYS_INLINE void for_border(Self& self, Index i, Index j, const Visit& visit) {
    constexpr std::false_type plain;
    constexpr std::bool_constant<flips> mirrored;
    for (Index q = 0; q < std::min(i, j); ++q)
      visit(self.entry(i, q), plain, self.entry(j, q), plain);
    for (Index q = i + 1; q < j; ++q) visit(self.entry(q, i), mirrored, self.entry(j, q), plain);
    for (Index q = j + 1; q < i; ++q) visit(self.entry(i, q), plain, self.entry(q, j), mirrored);
    for (Index q = std::max(i, j) + 1; q < self.n_; ++q) {
      visit(self.entry(q, i), mirrored, self.entry(q, j), mirrored);
    }
  }

  /// Visits R_ii, R_ij and R_jj, and stores them again unless the set is constant.
  template <class Self, class Visit>
  static EIGEN_ALWAYS_INLINE void for_corner(Self& self, Index i, Index j, const Visit& visit) {
    auto* const first = self.entry(i, i);
    auto* const off = self.entry(std::max(i, j), std::min(i, j));
    auto* const second = self.entry(j, j);
    const auto sign = Pack<T>::all(i < j ? -1 : 1);
    for (Index at = 0, stride = self.stride_; at < stride; at += L::size) {
      L ii = L::load(first + at), ij = L::load(off + at), jj = L::load(second + at);
      if constexpr (flips) ij.imaginary = ij.imaginary * sign;
      visit(ii, ij, jj);
      if constexpr (!std::is_const_v<Self>) {
        if constexpr (flips) ij.imaginary = ij.imaginary * sign;
        if constexpr (flips) ii.imaginary = jj.imaginary = Pack<T>::zero();
        ii.store(first + at);
        ij.store(off + at);
        jj.store(second + at);
      }
    }
  }

  Index n_;
  Index stride_;  // Real numbers per entry.
  Vector<T> values_;
};

}  // namespace jointdiag::matrix
