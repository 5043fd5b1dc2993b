#include "queue/queue.h"

#include <optional>
#include <utility>
#include <vector>

#include "boundary/arguments.h"
#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "boundary/handles.h"
#include "boundary/info.h"
#include "core/device_info.h"
#include "ext/extension.h"
#include "ext/table.h"

namespace clutch::api {
namespace {

void check_flags(cl_command_queue_properties flags, cl_command_queue_properties known) {
  require((flags & ~known) == 0, CL_INVALID_VALUE, "the queue properties {:#x} have unknown bits",
          flags);
}

StreamPriority priority_of(cl_queue_properties hint, const DeviceProperties& device) {
  require(hint == CL_QUEUE_PRIORITY_HIGH_KHR || hint == CL_QUEUE_PRIORITY_MED_KHR ||
              hint == CL_QUEUE_PRIORITY_LOW_KHR,
          CL_INVALID_VALUE, "{:#x} is not a priority", hint);
  require(extensions::priority_hints.available(device), CL_INVALID_QUEUE_PROPERTIES,
          "the device has no priorities");
  if (hint == CL_QUEUE_PRIORITY_MED_KHR) return StreamPriority::usual;
  return hint == CL_QUEUE_PRIORITY_HIGH_KHR ? StreamPriority::high : StreamPriority::low;
}

struct QueueProperties {
  /// The application's list with its terminating zero, for CL_QUEUE_PROPERTIES_ARRAY.
  std::vector<cl_queue_properties> kept;
  cl_command_queue_properties flags = 0;
  StreamPriority priority = StreamPriority::usual;
};

QueueProperties read_properties(const cl_queue_properties* list, const DeviceProperties& device) {
  if (!list) return {};
  std::vector<cl_queue_properties> kept;
  std::optional<cl_queue_properties> flags;
  std::optional<cl_queue_properties> size;
  std::optional<cl_queue_properties> hint;
  for (; *list != 0; list += 2) {
    auto* value = *list == CL_QUEUE_PROPERTIES     ? &flags
                  : *list == CL_QUEUE_SIZE         ? &size
                  : *list == CL_QUEUE_PRIORITY_KHR ? &hint
                                                   : nullptr;
    require(value != nullptr, CL_INVALID_VALUE, "{:#x} is not a queue property", *list);
    require(!std::exchange(*value, list[1]), CL_INVALID_VALUE, "the property {:#x} is given twice",
            *list);
    kept.insert(kept.end(), list, list + 2);
  }
  kept.push_back(0);

  const cl_command_queue_properties bits = flags.value_or(0);
  check_flags(bits, host_queue_properties | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT);
  const bool on_device = (bits & CL_QUEUE_ON_DEVICE) != 0;
  require(on_device || (!size && (bits & CL_QUEUE_ON_DEVICE_DEFAULT) == 0), CL_INVALID_VALUE,
          "CL_QUEUE_SIZE and CL_QUEUE_ON_DEVICE_DEFAULT need CL_QUEUE_ON_DEVICE");
  require(!on_device || (bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0, CL_INVALID_VALUE,
          "CL_QUEUE_ON_DEVICE needs CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE");
  require(!on_device, CL_INVALID_QUEUE_PROPERTIES, "the device has no on-device queues");
  return {std::move(kept), bits, hint ? priority_of(*hint, device) : StreamPriority::usual};
}

void answer(Queue& queue, cl_command_queue_info name, const InfoReply& reply) {
  switch (name) {
    case CL_QUEUE_CONTEXT:
      return reply.value<cl_context>(wrap(&queue.context()));
    case CL_QUEUE_DEVICE:
      return reply.value<cl_device_id>(wrap(&queue.device()));
    case CL_QUEUE_REFERENCE_COUNT:
      return reply.value<cl_uint>(queue.application_references());
    case CL_QUEUE_PROPERTIES:
      return reply.value<cl_command_queue_properties>(queue.flags());
    case CL_QUEUE_PROPERTIES_ARRAY:
      return reply.array(queue.properties());
    case CL_QUEUE_DEVICE_DEFAULT:
      return reply.value<cl_command_queue>(nullptr);
    case CL_QUEUE_SIZE:
      fail(CL_INVALID_COMMAND_QUEUE, "only an on-device queue has a size");
    default:
      return answer_extension_query(queue, name, reply);
  }
}

}  // namespace

cl_command_queue clCreateCommandQueue(cl_context context_handle, cl_device_id device_handle,
                                      cl_command_queue_properties flags, cl_int* error) {
  return guarded(error, [&] {
    Context& context = unwrap(context_handle);
    Device& device = unwrap_device(device_handle, context.devices());
    check_flags(flags, host_queue_properties);
    return hand_over(make_ref<Queue>(context, device, flags, std::vector<cl_queue_properties>()));
  });
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context_handle,
                                                    cl_device_id device_handle,
                                                    const cl_queue_properties* list,
                                                    cl_int* error) {
  return guarded(error, [&] {
    Context& context = unwrap(context_handle);
    Device& device = unwrap_device(device_handle, context.devices());
    auto [kept, flags, priority] = read_properties(list, device.properties());
    return hand_over(make_ref<Queue>(context, device, flags, std::move(kept), priority));
  });
}

cl_int clRetainCommandQueue(cl_command_queue queue) {
  return guarded([&] { retain(queue); });
}

cl_int clReleaseCommandQueue(cl_command_queue handle) {
  return guarded([&] {
    unwrap(handle).flush();
    release(handle);
  });
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t capacity,
                             void* value, size_t* size) {
  return guarded([&] { answer(unwrap(queue), name, {capacity, value, size}); });
}

cl_int clSetCommandQueueProperty(cl_command_queue queue, cl_command_queue_properties /*flags*/,
                                 cl_bool /*enable*/, cl_command_queue_properties* /*previous*/) {
  return guarded([&] {
    unwrap(queue);
    fail(CL_INVALID_OPERATION, "a queue's properties have been fixed since OpenCL 1.1");
  });
}

cl_int clFlush(cl_command_queue queue) {
  return guarded([&] { unwrap(queue).flush(); });
}

cl_int clFinish(cl_command_queue queue) {
  // Hold a reference, because a callback may release the queue before this call returns.
  return guarded([&] { Ref(unwrap(queue))->finish(); });
}

}  // namespace clutch::api
