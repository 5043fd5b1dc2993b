#pragma once

#include <atomic>

#include "base/mutex.h"
#include "device/context.h"
#include "queue/outcome.h"

namespace clutch {

/// A queue's record of failures: those that its next clFinish must report, and those that its later
/// commands must pass on. Any thread may use it, and its lock is a leaf.
class FailureLog {
 public:
  explicit FailureLog(Context& context) : context_(context) {}

  /// Records that a command has failed by itself, and returns that command's outcome. The first
  /// such failure since the last report is also sent to the context's error callback.
  Outcome add(cl_int code);
  /// Records the end of a command that failed or read stale bytes. A cause may come from another
  /// queue.
  void note_end(const Causes& causes);
  /// The causes that note_end() has recorded.
  Causes ended() const;
  /// Returns whether clFinish has a failure to report, and clears the record.
  bool take_report();

 private:
  Context& context_;
  mutable Mutex mutex_;
  Ref<Failure> own_ CLUTCH_GUARDED_BY(mutex_);
  Causes ended_ CLUTCH_GUARDED_BY(mutex_);
  /// True if a failure that `own_` held earlier has yet to be reported.
  bool has_older_ CLUTCH_GUARDED_BY(mutex_) = false;
  /// Set and cleared under the lock. It spares most calls of clFinish that lock.
  std::atomic<bool> is_empty_ = true;
};

}  // namespace clutch
