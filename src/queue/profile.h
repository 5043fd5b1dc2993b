#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/host.h"
#include "device/device.h"

namespace clutch {

/// A command's times, in nanoseconds on the host's clock. The thread that is handling the command
/// fills them in, and they do not change once the command has ended.
class Profile {
 public:
  explicit Profile(Device& device) : queued(host_nanoseconds()), device_(device) {}

  /// Call these before and after putting work on a stream. `start` is a timed fence that was just
  /// recorded on the stream, or null to record a new one.
  void begin_on(StreamHandle stream, Ref<Fence> start);
  Ref<Fence> end_on(StreamHandle stream);
  /// Call this before doing work on the host.
  void begin_on_host();

  /// Extends the times to cover an earlier command that does this one's work, such as a map's move.
  /// That command must end first.
  void include(std::shared_ptr<Profile> part);

  /// Works out the times once the work is done. The start time will be no earlier than `earliest`.
  void resolve(std::uint64_t earliest);

  /// For the trace: the call that enqueued the command or, for a move, the command that needed it.
  std::string origin;

  std::uint64_t queued;
  std::uint64_t submitted = 0;
  std::uint64_t started = 0;
  std::uint64_t ended = 0;

 private:
  Device& device_;
  DeviceClock::Anchor anchor_;
  Ref<Fence> start_fence_;
  Ref<Fence> end_fence_;
  std::shared_ptr<Profile> first_part_;
};

}  // namespace clutch
