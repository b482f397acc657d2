#include <numeric>
#include <thread>

#include "check.hpp"
#include "jointdiag/core/parallel.hpp"

using namespace jointdiag;

namespace {

void check_every_task_runs_once() {
  std::vector<int> visits(1000);
  std::vector<int> per_worker(4);
  parallel_for(1000, 4, [&](std::ptrdiff_t index, int worker) {
    ++visits[index];
    ++per_worker[worker];
  });
  CHECK(std::count(visits.begin(), visits.end(), 1) == 1000);
  CHECK(std::accumulate(per_worker.begin(), per_worker.end(), 0) == 1000);
}

/// Tasks that never end on their own must be cancelled by a failure, on whichever thread.
template <class Fail>
void check_failure_cancels(const Fail& fail) {
  bool caught = false;
  try {
    parallel_for(3, 3, [&](std::ptrdiff_t index, int /*worker*/) {
      for (;; std::this_thread::yield()) {
        fail(index);
        check_interrupt();
      }
    });
  } catch (const std::range_error&) {
    caught = true;
  }
  CHECK(caught);
}

}  // namespace

int main() {
  return run_tests([] {
    check_every_task_runs_once();
    for (std::ptrdiff_t failing = 0; failing < 3; ++failing) {
      check_failure_cancels([=](std::ptrdiff_t index) {
        if (index == failing) throw std::range_error("failed");
      });
    }
    int n_polls = 0;
    const InterruptScope scope([&] {
      if (++n_polls > 100) throw std::range_error("interrupted");
    });
    check_failure_cancels([](std::ptrdiff_t /*index*/) {});
  });
}
