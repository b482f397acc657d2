#pragma once

#include <functional>
#include <utility>

namespace jointdiag {

/// While it lives, long computations on this thread call `poll`, which may throw to end them.
class InterruptScope {
 public:
  explicit InterruptScope(std::function<void()> poll)
      : poll_(std::move(poll)), outer_(std::exchange(innermost(), this)) {}
  ~InterruptScope() { innermost() = outer_; }
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

  static void poll_all() {
    for (const InterruptScope* scope = innermost(); scope != nullptr; scope = scope->outer_) {
      scope->poll_();
    }
  }

 private:
  static InterruptScope*& innermost() {
    thread_local InterruptScope* scope = nullptr;
    return scope;
  }

  std::function<void()> poll_;
  InterruptScope* outer_;
};

/// Costs about 30 ns. Any loop that can run for a tenth of a second calls it.
inline void check_interrupt() { InterruptScope::poll_all(); }

}  // namespace jointdiag
