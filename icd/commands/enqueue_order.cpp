#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "boundary/handles.h"
#include "commands/enqueue.h"

namespace clutch::api {

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                   const cl_event* wait_list, cl_event* event) {
  return guarded(
      [&] { Enqueue(queue, wait_count, wait_list, event).submit(CL_COMMAND_MARKER, nullptr); });
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                    const cl_event* wait_list, cl_event* event) {
  return guarded(
      [&] { Enqueue(queue, wait_count, wait_list, event).submit(CL_COMMAND_BARRIER, nullptr); });
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, 0, nullptr, event);
    require(event != nullptr, CL_INVALID_VALUE, "event is null");
    enqueue.submit(CL_COMMAND_MARKER, nullptr);
  });
}

cl_int clEnqueueBarrier(cl_command_queue queue) {
  return guarded([&] { Enqueue(queue, 0, nullptr, nullptr).submit(CL_COMMAND_BARRIER, nullptr); });
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event* events) {
  return guarded([&] {
    unwrap(queue);
    require(count != 0 && events != nullptr, CL_INVALID_VALUE, "there are no events");
    Enqueue(queue, count, events, nullptr, CL_INVALID_EVENT).submit(CL_COMMAND_BARRIER, nullptr);
  });
}

}  // namespace clutch::api
