#pragma once

#include <mutex>
#include <vector>

#include "base/thread_scopes.h"
#include "base/threads.h"

namespace clutch {

/// Marks a scope in which the application's code must not run on this thread, because the thread
/// holds a lock that the API takes, or has unfinished work that other commands wait for.
class NoCallbacksHere {
 public:
  NoCallbacksHere() { ++scopes_.no_callbacks; }
  ~NoCallbacksHere() { --scopes_.no_callbacks; }
  NoCallbacksHere(const NoCallbacksHere&) = delete;
  NoCallbacksHere& operator=(const NoCallbacksHere&) = delete;

 private:
  ThreadScopes& scopes_ = thread_scopes;
};

/// Whether this thread may wait for commands. Inside a NoCallbacksHere it may not, because those
/// commands may be waiting for this very thread.
inline bool may_wait_here() { return thread_scopes.no_callbacks == 0; }

/// Runs the application's code now or, under a NoCallbacksHere, soon on another thread.
void call_application(Job callback) noexcept;

/// An object's destructor callbacks, which run when this member is destroyed. They run newest
/// first, as clSetMemObjectDestructorCallback requires. Declare this before the members that must
/// be destroyed first. Any thread may add a callback.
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
