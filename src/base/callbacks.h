#pragma once

#include <mutex>
#include <vector>

#include "base/thread_scopes.h"
#include "base/threads.h"

namespace clutch {

/// Marks a scope in which this thread holds a lock that the API also takes, or has work in hand
/// that other commands wait for, so that the application's code must not run on it.
class NoCallbacksHere {
 public:
  NoCallbacksHere() { ++scopes_.no_callbacks; }
  ~NoCallbacksHere() { --scopes_.no_callbacks; }
  NoCallbacksHere(const NoCallbacksHere&) = delete;
  NoCallbacksHere& operator=(const NoCallbacksHere&) = delete;

 private:
  ThreadScopes& scopes_ = thread_scopes;
};

/// False under a NoCallbacksHere, where other commands may be waiting for this very thread.
inline bool may_wait_here() { return thread_scopes.no_callbacks == 0; }

/// Runs the application's code now or, under a NoCallbacksHere, soon on another thread.
void call_application(Job callback) noexcept;

/// An object's destructor callbacks, which run newest first when this is destroyed. Declare it
/// before the members that must be gone by then. Any thread may add one.
class DestructorCallbacks {
 public:
  ~DestructorCallbacks();
  void add(Job callback);
  bool empty() const;

 private:
  mutable std::mutex mutex_;
  std::vector<Job> callbacks_;
};

}  // namespace clutch
