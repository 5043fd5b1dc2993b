#include "queue/event.h"

#include <utility>

#include "queue/queue.h"
#include "queue/scheduler.h"

namespace clutch {

Event::Event(Queue& queue, cl_command_type type, std::unique_ptr<Operation> operation)
    : Object(object_kind),
      scheduler_(queue.scheduler()),
      queue_(queue),
      type_(type),
      status_(CL_QUEUED),
      operation_(std::move(operation)) {}

Event::Event(Context& context)
    : Object(object_kind),
      scheduler_(context.part<Scheduler>()),
      context_(context),
      type_(CL_COMMAND_USER),
      status_(CL_SUBMITTED) {}

Event::~Event() = default;

Context& Event::context() const { return queue_ ? queue_->context() : *context_; }

void Event::depend_on(Event& other, bool carries_failure) {
  if (other.status() != CL_COMPLETE) dependencies_.push_back({other, carries_failure});
}

}  // namespace clutch
