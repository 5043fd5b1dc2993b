#pragma once

#include <functional>
#include <list>
#include <utility>

#include "base/callbacks.h"
#include "base/error.h"
#include "base/reserve.h"

namespace clutch {

/// Work that was found necessary under a lock, and must not be done there: waking another queue,
/// a driver's slow call, destroying what a command held. Declare it on the stack before the lock,
/// and it does the work when it is destroyed.
///
/// A step may add further steps, which run next. So a chain of any length needs no recursion.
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
    // Steps are still pending, so none may call the application or wait for other commands.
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
