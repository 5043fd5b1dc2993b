#pragma once

#include <functional>
#include <list>
#include <utility>

#include "base/callbacks.h"
#include "base/error.h"
#include "base/reserve.h"

namespace clutch {

/// Collects work that is discovered under a lock but must not be done there, such as waking another
/// queue, a slow driver call, or destroying what a command held. Declare a Deferred on the stack
/// before taking the lock; its destructor does the work.
///
/// A step may add further steps, which run next, so a chain of any length needs no recursion.
class Deferred {
 public:
  Deferred() = default;
  ~Deferred() {
    if (!added_.empty()) run();
  }
  Deferred(const Deferred&) = delete;
  Deferred& operator=(const Deferred&) = delete;

  bool empty() const { return added_.empty(); }

  template <class Step>
  void add(Step step) {
    const MustNotFail must_not_fail;
    added_.emplace_back(std::move(step));
  }

 private:
  using Steps = std::list<std::function<void(Deferred&)>>;

  void run() noexcept {
    const MustNotFail must_not_fail;
    // Other steps are still pending, so no step may call the application or wait for commands.
    const NoCallbacksHere no_callbacks;
    for (Steps steps; steps.splice(steps.begin(), added_), !steps.empty(); steps.pop_front()) {
      try {
        steps.front()(*this);
      } catch (...) {
        report_exception("advancing commands");
      }
    }
  }

  Steps added_;
};

}  // namespace clutch
