#pragma once

#include <functional>
#include <vector>

#include "jointdiag/core/parallel.hpp"
#include "jointdiag/linalg/product.hpp"
#include "jointdiag/matrix/matrix_set.hpp"

// The one loop over the matrices that every simultaneous method runs. The diagonals and gradients
// of all criteria follow from P_k = B M_k, so R_k = P_k B^+ is formed only to measure a residual.
namespace jointdiag::matrix {

template <class Scalar>
struct Moments {
  Matrix<Scalar> diagonals;     ///< diag(R_k), a column per matrix.
  Matrix<Scalar> coefficients;  ///< u_k, a column per matrix.
  Matrix<Scalar> weighted;      ///< The sum of diag(u_k) P_k.
  Matrix<Real<Scalar>> energy;  ///< The sum of |R_k|^2, entry by entry, over the measured matrices.
  Index n_measured = 0;
};

/// Fills `number` columns of the coefficients from the diagonals, starting at `first`.
template <class Scalar>
using CoefficientRule = std::function<void(Moments<Scalar>&, Index first, Index number)>;

/// The sums over a run of matrices, in the precision `Work`. Complex numbers are treated as pairs
/// of real ones against rearranged copies of the other factor, so that nothing is shuffled.
template <class Work, class Scalar>
class PassKernel {
  using T = Real<Work>;
  using P = Pack<T>;
  static constexpr Index parts = n_parts<Work>;

 public:
  PassKernel(const MatrixSet<Scalar>& set, const Matrix<Scalar>& rows)
      : set_(set),
        height_(P::padded(set.n * parts)),
        area_(height_ * set.n),
        chunk_(std::clamp<Index>(16384 / (area_ * Index{sizeof(T)}), 1, set.count)),
        memory_(area_ * (chunk_ + 3 + 2 * parts) + height_ * parts) {
    std::fill(memory_.data() + area_ * chunk_, memory_.data() + memory_.size(), T(0));
    const T sign = set.hermitian ? -1 : 1;
    for (Index a = 0; a < set.n; ++a) {
      for (Index i = 0; i < set.n; ++i) {
        const auto value = static_cast<Work>(rows(i, a));
        complex_view(left(), set.n)(i, a) = value;
        complex_view(factor(0), set.n)(i, a) =
            make_scalar<Work>(std::real(value), -sign * std::imag(value));
        if constexpr (is_complex<Work>) {
          complex_view(factor(1), set.n)(i, a) = {sign * value.imag(), value.real()};
        }
      }
    }
  }

  void run(Index begin, Index end, const CoefficientRule<Scalar>& rule, Moments<Scalar>& moments) {
    for (Index first = begin; first < end; first += chunk_) {
      const Index number = std::min(chunk_, end - first);
      multiply(complex_view(left(), set_.n), matrices(first, number),
               complex_view(products(0), number * set_.n));
      for (Index k = 0; k < number; ++k) {
        take_diagonal(products(k), &moments.diagonals(0, first + k));
        if (first + k < moments.n_measured) measure(products(k));
      }
      if (!rule) continue;
      rule(moments, first, number);
      for (Index k = 0; k < number; ++k)
        accumulate(products(k), &moments.coefficients(0, first + k));
    }
  }

  /// Moves this kernel's sums into the totals; of the energy, the lower triangle.
  void flush(Matrix<Scalar>& weighted, Matrix<Real<Scalar>>& energy) {
    for (Index a = 0; a < set_.n; ++a) {
      for (Index i = 0; i < set_.n; ++i) {
        Work sum = complex_view(sums(0), set_.n)(i, a);
        if constexpr (is_complex<Work>) sum += Work(0, 1) * complex_view(sums(1), set_.n)(i, a);
        weighted(i, a) += static_cast<Scalar>(sum);
      }
      for (Index i = a; i < set_.n; ++i) {
        const Work sum = complex_view(squares(), set_.n)(i, a);
        energy(i, a) += std::real(sum) + std::imag(sum);
      }
    }
    std::fill(squares(), squares() + area_, T(0));
    std::fill(sums(0), sums(0) + parts * area_, T(0));
  }

 private:
  /// Rounding a chunk as it is needed costs less than keeping a second copy of the set.
  View<const Work> matrices(Index first, Index number) {
    const auto own = set_.matrices(first, number);
    if constexpr (std::is_same_v<Work, Scalar>) {
      return own;
    } else {
      rounded_.resize(chunk_ * set_.n * set_.n);
      const auto* EIGEN_RESTRICT from = reinterpret_cast<const Real<Scalar>*>(own.data);
      T* EIGEN_RESTRICT to = reinterpret_cast<T*>(rounded_.data());
      for (Index at = 0; at < own.rows * own.cols * parts; ++at) to[at] = static_cast<T>(from[at]);
      return column_major<const Work>(rounded_.data(), own.rows, own.cols);
    }
  }

  T* products(Index k) { return memory_.data() + area_ * k; }
  T* left() { return products(chunk_); }
  T* transformed() { return products(chunk_ + 1); }
  T* squares() { return products(chunk_ + 2); }
  T* factor(int part) { return products(chunk_ + 3 + part); }
  T* sums(int part) { return products(chunk_ + 3 + parts + part); }
  T* line(int part) { return products(chunk_ + 3 + 2 * parts) + height_ * part; }
  View<Work> complex_view(T* data, Index cols) const {
    return column_major(reinterpret_cast<Work*>(data), height_ / parts, cols);
  }

  void take_diagonal(const T* product, Scalar* diagonal) {
    const Index n_wanted = set_.hermitian ? 1 : parts;
    const Index height = height_;
    for (int part = 0; part < n_wanted; ++part) {
      const T* other = factor(part);
      T* out = line(part);
      std::fill(out, out + height, T(0));
      for_columns([&](Index first, auto n_columns) {
        for (Index i = 0; i < height; i += P::width) {
          P sum = P::zero();
          unroll<n_columns>([&](int column) {
            const Index at = first + column * height + i;
            sum = multiply_add(P::load(product + at), P::load(other + at), sum);
          });
          (P::load(out + i) + sum).store(out + i);
        }
      });
    }
    const auto total = [&](int part, Index i) -> T {
      const T* pair = line(part) + i * parts;
      return is_complex<Work> ? pair[0] + pair[parts - 1] : pair[0];
    };
    for (Index i = 0; i < set_.n; ++i) {
      diagonal[i] = make_scalar<Scalar>(total(0, i), n_wanted == 2 ? total(parts - 1, i) : 0);
    }
  }

  void accumulate(const T* product, const Scalar* coefficients) {
    const Index height = height_;
    for (int part = 0; part < (set_.hermitian ? 1 : parts); ++part) {
      T* spread = line(part);
      T* sum = sums(part);
      for (Index i = 0; i < set_.n; ++i) {
        const auto value = part == 0 ? std::real(coefficients[i]) : std::imag(coefficients[i]);
        spread[i * parts] = spread[i * parts + parts - 1] = static_cast<T>(value);
      }
      for_columns([&](Index first, auto n_columns) {
        for (Index i = 0; i < height; i += P::width) {
          const P weight = P::load(spread + i);
          unroll<n_columns>([&](int column) {
            const Index at = first + column * height + i;
            multiply_add(weight, P::load(product + at), P::load(sum + at)).store(sum + at);
          });
        }
      });
    }
  }

  /// Visits the columns of a matrix four at a time, which shares loads among them.
  template <class Visit>
  EIGEN_ALWAYS_INLINE void for_columns(const Visit& visit) const {
    const Index height = height_;
    const Index area = area_;
    Index first = 0;
    for (; first + 4 * height <= area; first += 4 * height)
      visit(first, std::integral_constant<int, 4>());
    for (; first < area; first += height) visit(first, std::integral_constant<int, 1>());
  }

  void measure(T* product) {
    const auto rows = complex_view(left(), set_.n).block(0, 0, set_.n, set_.n);
    multiply_lower(complex_view(product, set_.n), set_.dagger(rows),
                   complex_view(transformed(), set_.n));
    const T* entries = transformed();
    T* sum = squares();
    for (Index at = 0, area = area_; at < area; at += P::width) {
      const P entry = P::load(entries + at);
      multiply_add(entry, entry, P::load(sum + at)).store(sum + at);
    }
  }

  MatrixSet<Scalar> set_;
  Index height_;  // Real numbers per padded column.
  Index area_;
  Index chunk_;  // Matrices per product.
  Vector<T> memory_;
  Vector<Work> rounded_;
};

/// One pass with the rows B. The first `n_measured` matrices also give their energy.
template <bool InSingle = false, class Scalar>
Moments<Scalar> run_pass(const MatrixSet<Scalar>& set, const Matrix<Scalar>& rows, Index n_measured,
                         const CoefficientRule<Scalar>& rule = {}) {
  using Work = std::conditional_t<InSingle, Single<Scalar>, Scalar>;
  const Index n = set.n;
  Moments<Scalar> moments{Matrix<Scalar>(n, set.count), Matrix<Scalar>(n, rule ? set.count : 0),
                          Matrix<Scalar>::Zero(n, n), Matrix<Real<Scalar>>::Zero(n, n),
                          std::min(n_measured, set.count)};
  const double work = static_cast<double>(set.count * n * n * n) * sizeof(Work) / 8;
  // Threads share out fixed blocks, so that their number does not change the rounding in single.
  const Index block = threads_for(work, 2) == 1 ? set.count : InSingle ? 8 : 1;
  const Index n_blocks = (set.count + block - 1) / block;
  const auto n_tasks = std::min<Index>(threads_for(work, set.n_threads), n_blocks);
  std::vector<Moments<Scalar>> others;
  for (Index task = 1; task < n_tasks; ++task)
    others.push_back({{}, {}, moments.weighted, moments.energy, 0});
  parallel_for(n_tasks, set.n_threads, [&](Index task, int /*worker*/) {
    Moments<Scalar>& totals = task == 0 ? moments : others[task - 1];
    PassKernel<Work, Scalar> kernel(set, rows);
    const Index end = std::min(set.count, n_blocks * (task + 1) / n_tasks * block);
    const Index run = InSingle ? block : set.count;
    for (Index first = n_blocks * task / n_tasks * block; first < end; first += run) {
      kernel.run(first, std::min(end, first + run), rule, moments);
      kernel.flush(totals.weighted, totals.energy);
    }
  });
  for (const auto& other : others) {
    moments.weighted += other.weighted;
    moments.energy += other.energy;
  }
  mirror_lower(moments.energy);
  return moments;
}

}  // namespace jointdiag::matrix
