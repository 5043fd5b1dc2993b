#pragma once

#include <cstdint>

#include "device/fence.h"

namespace clutch {

/// Judges whether a stream's launches usually wait for the device. Now and then the Backlog records
/// a fence before a launch, and a little later it checks whether the device has reached that fence.
///
/// A timeline owns the Backlog, and uses it under the queue's lock. No other thread can wait on the
/// Backlog's fence, so a query of that fence never blocks.
class Backlog {
 public:
  explicit Backlog(FencePool& fences) : fences_(fences) {}

  /// Must be called before each launch that follows unfinished work. Returns whether a
  /// fence was recorded.
  bool sample(StreamHandle stream) noexcept;
  bool is_usual() const { return votes_ >= majority; }

 private:
  /// Each probe casts a vote, so that a single stray result does not overturn a settled judgement.
  static constexpr int most_votes = 3;
  static constexpr int majority = 2;

  FencePool& fences_;
  Ref<Fence> probe_;
  std::uint64_t probed_at_ = 0;
  unsigned launches_since_probe_ = 0;
  int votes_ = 0;
};

}  // namespace clutch
