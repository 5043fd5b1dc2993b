#pragma once

#include "base/mutex.h"
#include "device/context.h"
#include "queue/outcome.h"

namespace clutch {

/// A queue's failure state: what its next clFinish must report, and what its commands must not
/// hide. Any thread may use it, and its lock is a leaf.
class FailureLog {
 public:
  explicit FailureLog(Context& context) : context_(context) {}

  /// A command has failed by itself. The first such since the last report tells the context.
  Outcome add(cl_int code);
  /// A command that failed, or worked from stale bytes, is ending. A cause may be another queue's.
  void note_end(const Causes& causes);
  /// The causes of such ends.
  Causes ended() const;
  /// For clFinish: whether there is a failure to report. There is none afterwards.
  bool take_report();

 private:
  Context& context_;
  mutable Mutex mutex_;
  Ref<Failure> own_ CLUTCH_GUARDED_BY(mutex_);
  Causes ended_ CLUTCH_GUARDED_BY(mutex_);
  /// An earlier `own_` is still to be reported.
  bool has_older_ CLUTCH_GUARDED_BY(mutex_) = false;
};

}  // namespace clutch
