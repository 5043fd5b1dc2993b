#include "base/callbacks.h"

#include <utility>

#include "base/error.h"

namespace clutch {

void call_application(Job callback) noexcept {
  try {
    if (may_wait_here()) {
      callback();
      return;
    }
    static JobQueue& deferred = *new JobQueue(1);
    deferred.post(std::move(callback));
  } catch (...) {
    report_exception("a callback");
  }
}

DestructorCallbacks::~DestructorCallbacks() {
  for (; !callbacks_.empty(); callbacks_.pop_back()) call_application(std::move(callbacks_.back()));
}

void DestructorCallbacks::add(Job callback) {
  const std::lock_guard lock(mutex_);
  callbacks_.push_back(std::move(callback));
}

bool DestructorCallbacks::empty() const {
  const std::lock_guard lock(mutex_);
  return callbacks_.empty();
}

}  // namespace clutch
