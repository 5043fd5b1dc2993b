#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/trace.h"
#include "queue/operation.h"
#include "queue/profile.h"

namespace clutch {

/// A queue's rows in the trace: as many as it has commands running at once. The scheduler uses it
/// under its lock.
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

  Lane& lane_for(const Device& device, std::uint64_t begin);

  unsigned number_ = 0;
  std::vector<Lane> lanes_;
};

}  // namespace clutch
