#pragma once

#include <CL/cl.h>

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <memory>
#include <span>

#include "mem/image.h"
#include "queue/ops/copy.h"
#include "queue/queue.h"

namespace clutch::api {

using Events = boost::container::small_vector<Event*, 4>;

/// Unwraps a list of events, which must all belong to `context`. A bad handle fails with `invalid`.
Events unwrap_events(cl_uint count, const cl_event* handles, const Context& context,
                     cl_int invalid);

/// The queue that a command is made for, whether it is enqueued or recorded in a command buffer.
class CommandTarget {
 public:
  explicit CommandTarget(Queue& queue) : queue_(queue) {}

  Context& context() const { return queue_.context(); }
  Device& device() const { return queue_.device(); }
  /// These unwrap a buffer, an image or either kind, and check that it belongs to the queue's
  /// context.
  Buffer& buffer(cl_mem handle) const;
  Image& image(cl_mem handle) const;
  Buffer& memory(cl_mem handle) const;

 protected:
  Queue& queue_;
};

/// The checked parameters that every clEnqueue* call has: the queue, the wait list and the event.
class Enqueue : public CommandTarget {
 public:
  Enqueue(cl_command_queue queue, cl_uint wait_count, const cl_event* wait_list, cl_event* event,
          cl_int invalid_event = CL_INVALID_EVENT_WAIT_LIST);

  std::span<Event* const> wait_list() const { return {wait_list_.data(), wait_list_.size()}; }
  /// Fails if an event in the wait list has already failed. The specification requires this of a
  /// few non-blocking calls, such as clEnqueueWaitSemaphoresKHR.
  void require_no_failed_event() const;

  /// Enqueues the call's command. A null operation does no work, but keeps its place in the order.
  void submit(cl_command_type type, std::unique_ptr<Operation> operation,
              bool blocking = false) const;
  /// Enqueues an extra command of Clutch's own, with the same wait list. The command of a later
  /// submit() runs after it.
  Event& submit_first(std::unique_ptr<Operation> operation);

 private:
  Events wait_list_;
  cl_event* event_;
  Ref<Event> first_;
};

/// Returns the range of `size` bytes at `offset`. Fails unless the range lies within the buffer.
ByteRange checked_range(const Buffer& buffer, std::size_t offset, std::size_t size);

/// Checks a map's flags against the buffer's, and returns them with a default filled in.
cl_map_flags checked_map_flags(cl_map_flags flags, const Buffer& buffer);
/// Enqueues a map whose `flags` have been checked. Returns the layout of the mapped box in host
/// memory.
Layout enqueue_map(const Enqueue& enqueue, cl_command_type type, BufferBox box, Extent extent,
                   cl_map_flags flags, bool blocking);

void require_host_read(const Buffer& buffer);
void require_host_write(const Buffer& buffer);
/// Refuses an immutable buffer as the destination of a copy or a fill.
void require_mutable(const Buffer& buffer);

}  // namespace clutch::api
