#include "commands/enqueue.h"

#include <span>
#include <utility>

#include "boundary/image_handles.h"

namespace clutch::api {
namespace {

template <class Memory>
Memory& in_context(Memory& memory, const Context& context) {
  require(&memory.context() == &context, CL_INVALID_CONTEXT,
          "the memory object and the queue are of different contexts");
  return memory;
}

}  // namespace

Events unwrap_events(cl_uint count, const cl_event* handles, const Context& context,
                     cl_int invalid) {
  Events events;
  for (cl_event handle : std::span(handles, count)) {
    events.push_back(&unwrap(handle, invalid));
    require(&events.back()->context() == &context, CL_INVALID_CONTEXT,
            "event {} of the list is of another context", events.size() - 1);
  }
  return events;
}

Enqueue::Enqueue(cl_command_queue queue, cl_uint wait_count, const cl_event* wait_list,
                 cl_event* event, cl_int invalid_event)
    : CommandTarget(unwrap(queue)), event_(event) {
  context().require_not_reset();
  require((wait_count == 0) == (wait_list == nullptr), CL_INVALID_EVENT_WAIT_LIST,
          "the wait list is {}, but its length is {}", wait_list ? "given" : "null", wait_count);
  if (wait_list) wait_list_ = unwrap_events(wait_count, wait_list, context(), invalid_event);
}

Buffer& CommandTarget::buffer(cl_mem handle) const { return in_context(unwrap(handle), context()); }

Image& CommandTarget::image(cl_mem handle) const {
  return in_context(unwrap_image(handle), context());
}

Buffer& CommandTarget::memory(cl_mem handle) const {
  return in_context(unwrap_memory(handle), context());
}

void Enqueue::require_no_failed_event() const {
  for (Event* awaited : wait_list_) {
    // Unlike status(), query() records that the application has been told of the failure.
    require(!awaited->has_ended() || awaited->query() == CL_COMPLETE, dependency_failed,
            "an event of the wait list has failed");
  }
}

void Enqueue::submit(cl_command_type type, std::unique_ptr<Operation> operation,
                     bool blocking) const {
  if (!operation) operation = std::make_unique<Operation>();
  const bool is_barrier = type == CL_COMMAND_BARRIER;
  const bool follows_all = (is_barrier || type == CL_COMMAND_MARKER) && wait_list_.empty();
  Ref<Event> event = queue_.submit({.type = type,
                                    .operation = std::move(operation),
                                    .wait_list = wait_list(),
                                    .wants_event = event_ != nullptr,
                                    .blocking = blocking,
                                    .ordering = {follows_all, is_barrier}});
  if (event_) *event_ = give_away(std::move(event));
}

Event& Enqueue::submit_first(std::unique_ptr<Operation> operation) {
  first_ = queue_.submit({.type = CL_COMMAND_MARKER,
                          .operation = std::move(operation),
                          .wait_list = wait_list(),
                          .wants_event = true});
  if (!queue_.in_order()) wait_list_.push_back(first_.get());
  return *first_;
}

ByteRange checked_range(const Buffer& buffer, std::size_t offset, std::size_t size) {
  require(offset <= buffer.size() && size <= buffer.size() - offset, CL_INVALID_VALUE,
          "{} bytes from offset {} lie outside the {}-byte buffer", size, offset, buffer.size());
  return {offset, offset + size};
}

void require_host_read(const Buffer& buffer) {
  require(buffer.host_may_read(), CL_INVALID_OPERATION, "the buffer's flags forbid host reads");
}

void require_host_write(const Buffer& buffer) {
  require(buffer.host_may_write(), CL_INVALID_OPERATION, "the buffer's flags forbid host writes");
}

void require_mutable(const Buffer& buffer) {
  require(!buffer.is_immutable(), CL_INVALID_OPERATION, "the destination is immutable");
}

}  // namespace clutch::api
