#include "base/callbacks.h"

#include <utility>

#include "base/error.h"

namespace clutch {
namespace {

thread_local unsigned locks_held = 0;
thread_local void (*waiting_chore)() noexcept = nullptr;

}  // namespace

NoCallbacksHere::NoCallbacksHere() { ++locks_held; }

NoCallbacksHere::~NoCallbacksHere() {
  if (--locks_held == 0 && waiting_chore) std::exchange(waiting_chore, nullptr)();
}

bool may_wait_here() { return locks_held == 0; }

void when_no_lock_is_held(void (*chore)() noexcept) noexcept {
  if (locks_held == 0) return chore();
  waiting_chore = chore;
}

void call_application(Job callback) noexcept {
  try {
    if (locks_held == 0) {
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
