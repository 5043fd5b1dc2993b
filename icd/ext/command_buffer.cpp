#include "ext/command_buffer.h"

#include <utility>
#include <vector>

#include "boundary/entry.h"
#include "boundary/info.h"
#include "capture/recorder.h"
#include "commands/enqueue.h"
#include "core/device_info.h"
#include "ext/extension.h"
#include "queue/ops/save_launch.h"

namespace clutch::api {

BitProperties::BitProperties(const cl_properties* given, cl_properties name, cl_bitfield known,
                             cl_properties asserts_name) {
  if (!given) return;
  std::optional<cl_bitfield> asserts;
  for (; *given != 0; given += 2) {
    require(*given == name || *given == asserts_name, CL_INVALID_VALUE,
            "{:#x} is not one of this call's properties", *given);
    require(!std::exchange(*given == name ? bits : asserts, given[1]), CL_INVALID_VALUE,
            "the property {:#x} is given twice", *given);
    const cl_bitfield allowed =
        *given == name ? known : CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR;
    require((given[1] & ~allowed) == 0, CL_INVALID_VALUE,
            "the value {:#x} of the property {:#x} has unknown bits", given[1], *given);
    list.insert(list.end(), given, given + 2);
  }
  list.push_back(0);
  asserts_group_counts = asserts.value_or(0) != 0;
}

namespace {

CommandBuffer::Properties read_properties(const cl_properties* list) {
  // Every command buffer allows simultaneous use, whether or not the application asks for that.
  constexpr cl_bitfield known = CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR |
                                CL_COMMAND_BUFFER_MUTABLE_KHR |
                                CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR;
  BitProperties given(list, CL_COMMAND_BUFFER_FLAGS_KHR, known,
                      CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR);
  const cl_bitfield flags = given.bits.value_or(0);
  require((flags & CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR) == 0, CL_INVALID_PROPERTY,
          "device-side sync needs cl_khr_command_buffer_multi_device, which Clutch lacks");
  return {std::move(given.list), (flags & CL_COMMAND_BUFFER_MUTABLE_KHR) != 0,
          given.asserts_group_counts};
}

cl_command_buffer_state_khr state_of(const CommandBuffer& commands) {
  const CommandBuffer::State state = commands.state();
  if (state == CommandBuffer::State::recording) return CL_COMMAND_BUFFER_STATE_RECORDING_KHR;
  return state == CommandBuffer::State::executable ? CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR
                                                   : CL_COMMAND_BUFFER_STATE_FINALIZED_KHR;
}

void answer(const CommandBuffer& commands, cl_uint name, const InfoReply& reply) {
  switch (name) {
    case CL_COMMAND_BUFFER_NUM_QUEUES_KHR:
      return reply.value<cl_uint>(1);
    case CL_COMMAND_BUFFER_QUEUES_KHR:
      return reply.value<cl_command_queue>(wrap(&commands.queue()));
    case CL_COMMAND_BUFFER_CONTEXT_KHR:
      return reply.value<cl_context>(wrap(&commands.queue().context()));
    case CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR:
      return reply.value<cl_uint>(commands.application_references());
    case CL_COMMAND_BUFFER_STATE_KHR:
      return reply.value<cl_command_buffer_state_khr>(state_of(commands));
    case CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR:
      return reply.array(commands.properties().list);
    default:
      fail_unknown_query(name);
  }
}

Queue& queue_for(const CommandBuffer& commands, cl_uint count, const cl_command_queue* queues) {
  require(count == (queues ? 1 : 0), CL_INVALID_VALUE, "the queues are {}, and num_queues is {}",
          queues ? "given" : "null", count);
  if (!queues) return commands.queue();
  Queue& queue = unwrap(*queues);
  require(&queue.device() == &commands.queue().device(), CL_INVALID_DEVICE,
          "the queue is for another device than the command buffer");
  require(&queue.context() == &commands.queue().context(), CL_INVALID_CONTEXT,
          "the queue and the command buffer are of different contexts");
  return queue;
}

cl_command_buffer_khr clCreateCommandBufferKHR(cl_uint count, const cl_command_queue* queues,
                                               const cl_properties* properties, cl_int* error) {
  return guarded(error, [&] {
    require(count == 1 && queues, CL_INVALID_VALUE, "a command buffer takes exactly one queue");
    Queue& queue = unwrap(*queues);
    return hand_over(make_ref<CommandBuffer>(queue, read_properties(properties)));
  });
}

cl_int clFinalizeCommandBufferKHR(cl_command_buffer_khr commands) {
  return guarded([&] { unwrap(commands).finalize(); });
}

cl_int clRetainCommandBufferKHR(cl_command_buffer_khr commands) {
  return guarded([&] { retain(commands); });
}

cl_int clReleaseCommandBufferKHR(cl_command_buffer_khr commands) {
  return guarded([&] { release(commands); });
}

cl_int clGetCommandBufferInfoKHR(cl_command_buffer_khr commands, cl_uint name, size_t capacity,
                                 void* value, size_t* size) {
  return guarded([&] { answer(unwrap(commands), name, {capacity, value, size}); });
}

cl_int clEnqueueCommandBufferKHR(cl_uint count, const cl_command_queue* queues,
                                 cl_command_buffer_khr handle, cl_uint wait_count,
                                 const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    CommandBuffer& commands = unwrap(handle);
    Queue& queue = queue_for(commands, count, queues);
    const Enqueue enqueue(wrap(&queue), wait_count, wait_list, event);
    const Ref<Event> command = commands.enqueue(queue, enqueue.wait_list(), event != nullptr);
    if (capture::is_on() && command) wait_for_saves(*command);
    if (event) *event = hand_over(command);
  });
}

void* find_function(std::string_view name) {
  CLUTCH_OFFER(clCreateCommandBufferKHR);
  CLUTCH_OFFER(clFinalizeCommandBufferKHR);
  CLUTCH_OFFER(clRetainCommandBufferKHR);
  CLUTCH_OFFER(clReleaseCommandBufferKHR);
  CLUTCH_OFFER(clGetCommandBufferInfoKHR);
  CLUTCH_OFFER(clEnqueueCommandBufferKHR);
  if (void* function = find_recording_function(name)) return function;
  return find_image_recording_function(name);
}

void answer_device(Device& /*device*/, cl_device_info name, const InfoReply& reply) {
  switch (name) {
    case CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR:
      return reply.value<cl_bitfield>(CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR |
                                      CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR);
    case CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR:
      return reply.value<cl_command_queue_properties>(0);
    case CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR:
      return reply.value<cl_command_queue_properties>(host_queue_properties);
    default:
      return;
  }
}

}  // namespace

const Extension extensions::command_buffer{
    .name = "cl_khr_command_buffer",
    .version = CL_MAKE_VERSION(0, 9, 8),
    .functions = find_function,
    .device_queries = answer_device,
};

}  // namespace clutch::api
