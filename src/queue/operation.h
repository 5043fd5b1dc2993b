#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "mem/image.h"
#include "program/kernel_launch.h"
#include "queue/host_writes.h"

namespace clutch {

/// What a command does to part of one copy of a buffer.
struct Access {
  Ref<Buffer> buffer;
  /// Within the buffer's storage.
  ByteRange range;
  Location location;
  /// The bytes must be valid there first. An access that overwrites them all does not read.
  bool reads;
  bool writes;

  /// Whether the scheduler must know of it, even from a command that needs no other preparation.
  static bool matters(const Buffer& buffer, bool writes) {
    return !buffer.storage().coherence().has_one_copy() || (writes && is_volume(buffer));
  }

  Coherence& coherence() const { return buffer->storage().coherence(); }
};

/// Who does a command's work.
enum class Route : std::uint8_t {
  /// There is none: the command only orders others, or moves buffers.
  nobody,
  /// A stream of the queue's device, which can finish it with no further action by the host.
  stream,
  /// A host thread, once all that the command waits for has ended.
  host,
  /// The application's code, which is lent a stream as soon as one could take the work.
  application,
};

/// The work of one command. It keeps what it uses alive, and is destroyed when the command ends.
/// This base class does nothing, and so is a marker.
///
/// The scheduler makes all calls but the two run_ ones under its lock, so they must not wait.
class Operation {
 public:
  virtual ~Operation() = default;

  /// A last chance to change `accesses`, now that earlier commands have been issued.
  virtual void locate() {}
  /// Called when the accesses are valid, and again if the command had to wait after all.
  virtual Route route(const HostWrites& /*in_flight*/) { return Route::nobody; }

  virtual void issue(StreamHandle /*stream*/) {}
  /// If it has a value, that can take the place of issue(), and can go in a batch.
  virtual std::optional<PlainLaunch> plain_launch() const { return std::nullopt; }
  /// Whether issue() is all that it takes, and may be called any number of times with no route().
  virtual bool repeatable() const { return false; }
  /// Short host work that follows the stream's, if `concludes` is set.
  virtual void conclude() {}
  virtual void run_on_host() {}
  /// For Route::application, before issue().
  virtual void run_application(StreamHandle /*stream*/) {}

  /// For the trace. With no name, it is shown as the call that enqueued it.
  struct Description {
    const char* category = "command";
    std::string name;
    std::uint64_t bytes = 0;
  };
  virtual Description describe() const { return {}; }

  /// Whether it may touch the allocation.
  virtual bool uses(const Allocation& allocation) const {
    return std::ranges::any_of(
        accesses, [&](const Access& access) { return access.buffer->allocation() == &allocation; });
  }

  boost::container::small_vector<Access, 2> accesses;
  /// For a map or an unmap.
  std::shared_ptr<const Mapping> mapping;
  /// Its host work may call the API, so nothing that the API does may wait for it.
  bool calls_application = false;
  /// Set before route(): its caller waits for it, and all that it follows has ended.
  bool is_due = false;
  /// Set by route(): whether conclude() must run, and the host memory that the stream or
  /// conclude() will write.
  bool concludes = false;
  ByteRange host_output;
  /// Set by route() too: what the stream will move between the host and the device.
  std::uint64_t bus_bytes = 0;
};

}  // namespace clutch
