#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "mem/image.h"
#include "program/kernel_launch.h"

namespace clutch {

/// What a command does to part of one copy of a buffer.
struct Access {
  Ref<Buffer> buffer;
  /// The bytes accessed, as offsets in the buffer's storage.
  ByteRange range;
  Location location;
  /// The bytes must be valid at `location` first. This is false for an access that overwrites them
  /// all.
  bool reads;
  bool writes;

  /// Whether the scheduler must know of an access to this buffer. That is so if the buffer has
  /// several copies, or is a 3D image that is being written.
  static bool matters(const Buffer& buffer, bool writes) {
    return !buffer.storage().residency().has_one_copy() || (writes && is_volume(buffer));
  }

  /// Whether the bytes are mapped for writing into a mirror, so that the device's copy is stale.
  bool is_with_host() const {
    const Storage& storage = buffer->storage();
    const Mirror* mirror = storage.mirror();
    return mirror && mirror->is_with_host(range.shifted(address_of(storage.host_copy())));
  }

  Residency& residency() const { return buffer->storage().residency(); }
};

/// Who does a command's work.
enum class Route : std::uint8_t {
  /// There is no work: the command only orders others, or has buffers moved.
  none,
  /// A stream of the queue's device does the work, and needs no further action by the host.
  stream,
  /// A stream does the work, but prepare() must run first. route() is then called again.
  prepare,
  /// A host thread does the work, once everything that the command waits for has ended.
  host,
  /// The work is code that must run with no lock held, such as the application's. The code is lent
  /// a stream as soon as the command could be issued.
  application,
};

/// The circumstances of a command, from which its operation chooses how to do the work.
struct Situation {
  /// Everything that the command waits for has ended.
  bool runs_now;
  /// The thread that enqueued the command is waiting for its end.
  bool is_blocking;
  /// The application may synchronise with the stream directly, and then expects the results.
  bool stream_is_shared;
  /// The application knows buffers' addresses, so what it passes as host memory may be a buffer
  /// that earlier commands write.
  bool buffers_are_exposed = false;
  /// The command's event may end before the work does. That requires that the application has the
  /// event, can see no unfinished command ahead of it, and reaches device memory only through this
  /// queue.
  bool may_end_early = false;
  /// The stream's launches wait for the device and start early, and the command is not timed.
  bool may_start_early = false;
};

/// The work of one command; the subclasses are in ops/. An operation keeps what it uses alive. It
/// is destroyed, with no lock held, before the command's end can be seen. The base class does
/// nothing, and so serves as a marker. One thread uses an operation at a time.
class Operation {
 public:
  virtual ~Operation() = default;

  // The scheduler calls these under its queue's lock, so they must not wait or take long.

  /// Gives the operation a last chance to change `accesses`, now that earlier commands have been
  /// issued.
  virtual void locate(const Situation& /*situation*/) {}
  /// Chooses who does the work. It is called once the moves for `accesses` are planned, and again
  /// if the command then had to wait.
  virtual Route route(const Situation& /*situation*/) { return Route::none; }
  virtual void issue(StreamHandle /*stream*/) {}
  /// Returns the work as a plain launch, if it is one. Such a launch can replace issue(), and can
  /// go in a batch.
  virtual std::optional<PlainLaunch> plain_launch() const { return std::nullopt; }
  /// Whether finish() may block, as writing to a pipe does. It is asked after the stream's work
  /// ends.
  virtual bool finishes_slowly() const { return false; }
  /// Tells the operation that its command has failed or will not run. Later commands may start
  /// before the operation is destroyed.
  virtual void note_failure() {}

  // These are called with no lock held.

  /// Allocates the memory that the stream's work needs, so that parked commands hold none. If
  /// memory is short, it is called once more, on a thread that may wait for other commands.
  virtual void prepare() {}
  /// Does the host work that follows the stream's work. It is called only if `needs_finish` is set.
  virtual void finish() {}
  virtual void run_on_host() {}
  /// Runs the code of Route::application, before issue().
  virtual void run_application(StreamHandle /*stream*/) {}

  /// Whether issue() alone does all the work, and may be called any number of times without
  /// route().
  virtual bool repeatable() const { return false; }
  /// For a repeatable launch, returns what is needed to run it with another build or local size.
  virtual const RecordedLaunch* recorded_launch() const { return nullptr; }
  /// Returns a new operation for the same work, or null if there can be none. It is called only on
  /// an operation that was never submitted.
  virtual std::unique_ptr<Operation> again() const { return nullptr; }

  /// How the trace shows the operation. With no name, the trace shows the call that enqueued it.
  struct Description {
    const char* category = "command";
    std::string name;
    std::uint64_t bytes = 0;
    std::optional<TracedLaunch> launch;
  };
  virtual Description describe() const { return {}; }

  /// visit_buffers() names every buffer that the operation uses, even those not in `accesses`.
  using BufferVisitor = std::function<void(const Buffer& buffer, bool reads, bool writes)>;
  virtual void visit_buffers(const BufferVisitor& visit) const {
    for (const Access& access : accesses) visit(*access.buffer, access.reads, access.writes);
  }
  /// Whether the operation may also touch allocations that it cannot name.
  virtual bool reaches_any_allocation() const { return false; }

  boost::container::small_vector<Access, 2> accesses;
  /// The host work may call the OpenCL API, so no API call may wait for that work.
  bool calls_application = false;
  /// The route may be Route::application, whose code runs within the enqueue call if it can.
  bool borrows_stream = false;
  /// The command's moves are the work that the application asked for, as in a map. Their time
  /// counts in the command's profile.
  bool is_done_by_moves = false;
  /// prepare() takes so much memory that a queue allows only a few such commands in flight.
  bool takes_scratch = false;

  // The fields below must be set by the time that route() returns.

  bool needs_finish = false;
  /// The host work takes less time than waking a thread does.
  bool is_brief = false;
  /// The work is a copy to the device that takes microseconds, so a run of these can share one
  /// fence.
  bool is_small_upload = false;
  /// The event ends as soon as the command is issued, because the work then needs nothing more from
  /// the application, and only later commands can see its effect. This requires
  /// Situation::may_end_early.
  bool ends_early = false;
  /// The number of bytes that the stream will move between the host and the device.
  std::uint64_t bus_bytes = 0;
};

}  // namespace clutch
