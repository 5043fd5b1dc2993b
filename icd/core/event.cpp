#include "queue/event.h"

#include <algorithm>
#include <vector>

#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "boundary/handles.h"
#include "boundary/info.h"
#include "commands/enqueue.h"
#include "gl/synchronization.h"

namespace clutch::api {
namespace {

void answer(Event& event, cl_event_info name, const InfoReply& reply) {
  switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
      return reply.value<cl_command_queue>(wrap(event.queue()));
    case CL_EVENT_CONTEXT:
      return reply.value<cl_context>(wrap(&event.context()));
    case CL_EVENT_COMMAND_TYPE:
      return reply.value<cl_command_type>(event.type());
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      return reply.value<cl_int>(event.query());
    case CL_EVENT_REFERENCE_COUNT:
      return reply.value<cl_uint>(event.application_references());
    default:
      fail_unknown_query(name);
  }
}

cl_ulong time_of(const Profile& profile, cl_profiling_info name) {
  switch (name) {
    case CL_PROFILING_COMMAND_QUEUED:
      return profile.queued;
    case CL_PROFILING_COMMAND_SUBMIT:
      return profile.submitted;
    case CL_PROFILING_COMMAND_START:
      return profile.started;
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE:
      return profile.ended;
    default:
      fail_unknown_query(name);
  }
}

}  // namespace

cl_event clCreateUserEvent(cl_context context, cl_int* error) {
  return guarded(error, [&] { return hand_over<Event>(make_ref<UserEvent>(unwrap(context))); });
}

cl_int clSetUserEventStatus(cl_event handle, cl_int status) {
  return guarded([&] {
    // Hold a reference, because a callback may release the event before this call returns.
    const Ref<Event> event = unwrap(handle);
    require(event->type() == CL_COMMAND_USER, CL_INVALID_EVENT, "it is not a user event");
    require(status <= CL_COMPLETE, CL_INVALID_VALUE,
            "status {} is neither CL_COMPLETE nor negative", status);
    require(static_cast<UserEvent&>(*event).set(status), CL_INVALID_OPERATION,
            "its status has been set before");
    gl::resume_waits();
  });
}

cl_int clRetainEvent(cl_event event) {
  return guarded([&] { retain(event); });
}

cl_int clReleaseEvent(cl_event event) {
  return guarded([&] { release(event); });
}

cl_int clWaitForEvents(cl_uint count, const cl_event* handles) {
  return guarded([&] {
    require(count != 0 && handles != nullptr, CL_INVALID_VALUE, "there are no events");
    const Events listed =
        unwrap_events(count, handles, unwrap(handles[0]).context(), CL_INVALID_EVENT);
    const std::vector<Ref<Event>> events(listed.begin(), listed.end());
    // Wait for the last event first. It usually ends last, and the others then need no wait.
    std::for_each(events.rbegin(), events.rend(), [](const Ref<Event>& event) { event->wait(); });
    for (const Ref<Event>& event : events) {
      require(event->status() == CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
              "an event has failed with status {}", event->status());
    }
  });
}

cl_int clSetEventCallback(cl_event handle, cl_int status,
                          void(CL_CALLBACK* notify)(cl_event, cl_int, void*), void* user_data) {
  return guarded([&] {
    const Ref<Event> event = unwrap(handle);
    require(notify != nullptr, CL_INVALID_VALUE, "pfn_notify is null");
    require(status == CL_SUBMITTED || status == CL_RUNNING || status == CL_COMPLETE,
            CL_INVALID_VALUE, "no callback can be set for status {}", status);
    event->subscribe(status, [=](Event& subject, cl_int reached) {
      call_back(notify, wrap(&subject), reached, user_data);
    });
  });
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t capacity, void* value,
                      size_t* size) {
  return guarded([&] { answer(unwrap(event), name, {capacity, value, size}); });
}

cl_int clGetEventProfilingInfo(cl_event handle, cl_profiling_info name, size_t capacity,
                               void* value, size_t* size) {
  return guarded([&] {
    Event& event = unwrap(handle);
    require(event.profile() && event.queue()->profiles(), CL_PROFILING_INFO_NOT_AVAILABLE,
            "the event is not from a queue with CL_QUEUE_PROFILING_ENABLE");
    require(event.query() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE,
            "the event is not complete");
    InfoReply(capacity, value, size).value<cl_ulong>(time_of(*event.profile(), name));
  });
}

}  // namespace clutch::api
