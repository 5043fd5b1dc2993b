#pragma once

#include <cstdint>

#include "device/fence.h"

namespace clutch {

/// Judges whether a stream's launches usually wait for the device. Now and then it records a fence
/// before a launch, and a little later it looks whether the device has got that far.
///
/// A timeline owns it, and uses it under the queue's lock. Nobody else sees its fence, so asking
/// about the fence never blocks.
class Backlog {
 public:
  explicit Backlog(FencePool& fences) : fences_(fences) {}

  /// Call it before each launch that follows unfinished work. Returns whether it recorded a fence.
  bool sample(StreamHandle stream) noexcept;
  bool is_usual() const { return votes_ >= majority; }

 private:
  /// One answer against several does not change the judgement.
  static constexpr int most_votes = 3;
  static constexpr int majority = 2;

  FencePool& fences_;
  Ref<Fence> probe_;
  std::uint64_t probed_at_ = 0;
  unsigned launches_since_probe_ = 0;
  int votes_ = 0;
};

}  // namespace clutch
