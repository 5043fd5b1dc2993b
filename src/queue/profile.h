#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/host.h"
#include "device/device.h"

namespace clutch {

/// A command's times, in nanoseconds on the host's clock. Whichever thread has the command fills
/// it in, and it does not change once the command has ended.
class Profile {
 public:
  explicit Profile(Device& device) : queued(host_nanoseconds()), device_(device) {}

  /// Around work on a stream. `start` is a timed fence that the stream was just given, or null.
  void begin_on(StreamHandle stream, Ref<Fence> start);
  Ref<Fence> end_on(StreamHandle stream);
  /// Before work on the host.
  void begin_on_host();

  /// Counts the time of an earlier command that is really this one's work, like a map's move.
  /// That command ends first.
  void include(std::shared_ptr<Profile> part);

  /// Works out the times once the work is done. It starts no earlier than `earliest`.
  void resolve(std::uint64_t earliest);

  /// For the trace: the call that enqueued the command or, for a move, what needed it.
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
