#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "base/trace.h"
#include "queue/operation.h"
#include "queue/profile.h"

namespace clutch {

/// A queue's rows in the trace. There are as many rows as the queue has had commands running at
/// once. Any thread may use it.
class QueueTrace {
 public:
  static std::string name_of(const Operation& operation, const Profile& profile);

  /// Adds a command that has ended.
  void add(const Device& device, const Operation& operation, const Profile& profile,
           bool is_move) noexcept;

 private:
  struct Lane {
    TraceTrack track;
    std::uint64_t busy_until;
  };

  TraceTrack occupy_lane(const Device& device, const Profile& profile);

  Mutex mutex_;
  unsigned number_ CLUTCH_GUARDED_BY(mutex_) = 0;
  std::vector<Lane> lanes_ CLUTCH_GUARDED_BY(mutex_);
};

}  // namespace clutch
