#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <future>
#include <vector>

#include "jointdiag/core/interrupt.hpp"

namespace jointdiag {

/// How many of `available` threads a job of this many multiply-adds repays starting.
inline int threads_for(double multiply_adds, int available) {
  constexpr double per_thread = 2e6;
  return static_cast<int>(std::max(1.0, std::min<double>(available, multiply_adds / per_thread)));
}

namespace detail {

inline void run_on_threads(std::ptrdiff_t n_tasks, int n_threads,
                           const std::function<void(std::ptrdiff_t, int)>& task) {
  struct Cancelled : std::exception {};
  std::atomic<std::ptrdiff_t> next{0};
  std::atomic<bool> failed{false};
  const auto work = [&](int worker) {
    const InterruptScope scope([&] {
      if (failed) throw Cancelled();
    });
    try {
      for (auto index = next++; index < n_tasks; index = next++) {
        check_interrupt();
        task(index, worker);
      }
    } catch (...) {
      if (!failed.exchange(true)) throw;
    }
  };
  std::vector<std::future<void>> helpers;  // Their destructors join.
  try {
    for (int worker = 1; worker < n_threads; ++worker) {
      helpers.push_back(std::async(std::launch::async, work, worker));
    }
    work(0);
    for (auto& helper : helpers) {
      while (helper.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
        check_interrupt();
      }
      helper.get();
    }
  } catch (...) {
    failed = true;
    throw;
  }
}

}  // namespace detail

/// Runs `task(index, worker)` for each index below `n_tasks`, with `worker < n_threads`.
/// The first exception cancels the other tasks and reaches the caller. No thread outlives
/// the call, which keeps it safe across `fork`.
template <class Task>
void parallel_for(std::ptrdiff_t n_tasks, int n_threads, const Task& task) {
  if (n_threads > 1 && n_tasks > 1) {
    const auto used = static_cast<int>(std::min<std::ptrdiff_t>(n_threads, n_tasks));
    detail::run_on_threads(n_tasks, used, std::cref(task));
    return;
  }
  for (std::ptrdiff_t index = 0; index < n_tasks; ++index) {
    check_interrupt();
    task(index, 0);
  }
}

}  // namespace jointdiag
