#include <CL/cl_clutch_native.h>

#include <span>
#include <vector>

#include "boundary/arguments.h"
#include "boundary/entry.h"
#include "core/memory_flags.h"
#include "core/memory_report.h"
#include "core/pointers.h"
#include "ext/extension.h"
#include "queue/context_queues.h"
#include "queue/ops/application_work.h"

/// cl_clutch_native's functions and queries.
namespace clutch::api {
namespace {

cl_native_api_clutch native_api_of(const Device& device) {
  if (device.properties().nvidia) return CL_NATIVE_API_CUDA_CLUTCH;
  return device.properties().amd ? CL_NATIVE_API_HIP_CLUTCH : CL_NATIVE_API_CPU_CLUTCH;
}

cl_device_id clGetDeviceFromNativeCLUTCH(cl_platform_id platform, cl_native_api_clutch api,
                                         cl_int ordinal, cl_int* error) {
  return guarded(error, [&] {
    const std::vector<Device*> devices = platform_devices(platform);
    require(api <= CL_NATIVE_API_HIP_CLUTCH, CL_INVALID_VALUE, "{} is not a native API", api);
    for (Device* device : devices) {
      if (native_api_of(*device) == api && device->driver().ordinal() == ordinal) {
        return wrap(device);
      }
    }
    fail(CL_DEVICE_NOT_FOUND, "native device {} is not one of Clutch's", ordinal);
  });
}

void* clGetNativePointerCLUTCH(cl_mem handle, cl_device_id device, cl_int* error) {
  return guarded(error, [&]() -> void* {
    Buffer& buffer = unwrap(handle);
    Device& owner = unwrap_device(device, buffer.context().devices());
    buffer.context().part<ContextQueues>().expose_buffers();
    return host_pointer(buffer.address_on(owner));
  });
}

cl_mem clCreateBufferFromNativeCLUTCH(cl_context handle, cl_device_id device_handle,
                                      cl_mem_flags flags, size_t size, void* pointer,
                                      cl_int* error) {
  return guarded(error, [&] {
    Context& context = unwrap(handle);
    Device& device = unwrap_device(device_handle, context.devices());
    flags = checked_access_flags(flags);
    require(size != 0, CL_INVALID_BUFFER_SIZE, "size is zero");
    const ByteRange bytes = ByteRange{0, size}.shifted(address_of(pointer));
    context.part<ContextQueues>().expose_buffers();
    if (const Ref<Buffer> own = allocation_at(context, pointer)) {
      pointer_range(*own, pointer, size);
      require(own->allocation()->serves(device), CL_INVALID_VALUE,
              "{} cannot reach the memory at {}", device.properties().name,
              static_cast<void*>(pointer));
      return hand_over(make_ref<Buffer>(context, flags, own->storage().allocation(), bytes));
    }
    context.part<ContextMemory>().require_not_freed(bytes.begin);
    require(pointer && bytes.begin < bytes.end && device.driver().can_use_memory(bytes.begin, size),
            CL_INVALID_VALUE, "{} bytes at {} are not within one allocation that {} can reach",
            size, static_cast<void*>(pointer), device.properties().name);
    return hand_over(
        make_ref<Buffer>(context, flags, std::make_shared<Allocation>(device, bytes), bytes));
  });
}

cl_command_queue clCreateCommandQueueFromNativeCLUTCH(cl_context handle, cl_device_id device_handle,
                                                      cl_command_queue_properties flags,
                                                      void* native, cl_int* error) {
  return guarded(error, [&] {
    Context& context = unwrap(handle);
    Device& device = unwrap_device(device_handle, context.devices());
    require(device.properties().is_gpu(), CL_INVALID_OPERATION, "the CPU device has no streams");
    require((flags & ~CL_QUEUE_PROFILING_ENABLE) == 0, CL_INVALID_QUEUE_PROPERTIES,
            "of the properties {:#x}, a stream can have only profiling", flags);
    auto* const stream = static_cast<StreamHandle>(native);
    require(device.driver().can_use_stream(stream), CL_INVALID_VALUE,
            "{} is not a stream that every thread can use on {}", native, device.properties().name);
    return hand_over(make_ref<Queue>(context, device, flags, stream));
  });
}

cl_int clEnqueueNativeWorkCLUTCH(cl_command_queue queue, cl_native_work_clutch work,
                                 void* user_data, cl_uint count, const cl_mem* handles,
                                 cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    require(work != nullptr, CL_INVALID_VALUE, "work is null");
    require((count == 0) == (handles == nullptr), CL_INVALID_VALUE,
            "buffers is {}, but its length is {}", handles ? "given" : "null", count);
    std::vector<Buffer*> buffers;
    for (cl_mem handle : std::span(handles, count)) buffers.push_back(&enqueue.buffer(handle));
    if (count > 0) buffers[0]->context().part<ContextQueues>().expose_buffers();
    const auto call = [=](void* stream, void* const* pointers) {
      cl_int code = CL_SUCCESS;
      const bool returned = call_deferring_exit([&] { code = work(stream, pointers, user_data); });
      require(returned, CL_INVALID_OPERATION, "the application's native work ended its thread");
      return code;
    };
    enqueue.submit(CL_COMMAND_NATIVE_WORK_CLUTCH,
                   std::make_unique<NativeWork>(enqueue.device(), buffers, call));
  });
}

cl_int clTrimMemoryPoolsCLUTCH(cl_device_id device) {
  return guarded([&] { unwrap(device).make_room(); });
}

#define CLUTCH_OFFER_AS_DECLARED(function)                             \
  static_assert(std::is_same_v<decltype(&(function)), function##_fn>); \
  CLUTCH_OFFER(function)

void* find_function(std::string_view name) {
  CLUTCH_OFFER_AS_DECLARED(clGetDeviceFromNativeCLUTCH);
  CLUTCH_OFFER_AS_DECLARED(clGetNativePointerCLUTCH);
  CLUTCH_OFFER_AS_DECLARED(clCreateBufferFromNativeCLUTCH);
  CLUTCH_OFFER_AS_DECLARED(clCreateCommandQueueFromNativeCLUTCH);
  CLUTCH_OFFER_AS_DECLARED(clEnqueueNativeWorkCLUTCH);
  CLUTCH_OFFER_AS_DECLARED(clTrimMemoryPoolsCLUTCH);
  return nullptr;
}

void answer_device(Device& device, cl_device_info name, const InfoReply& reply) {
  switch (name) {
    case CL_DEVICE_NATIVE_API_CLUTCH:
      return reply.value<cl_native_api_clutch>(native_api_of(device));
    case CL_DEVICE_NATIVE_DEVICE_CLUTCH:
      return reply.value<cl_int>(device.driver().ordinal());
    case CL_DEVICE_NATIVE_CONTEXT_CLUTCH:
      return reply.value<void*>(device.lease_anew().device().driver().native_context());
    case CL_DEVICE_MAX_LOCAL_MEM_SIZE_CLUTCH:
      return reply.value<cl_ulong>(device.properties().local_memory_size);
    case CL_DEVICE_DEVICE_MEMORY_ACCOUNT_CLUTCH:
      return reply.value<cl_memory_account_clutch>(read_account(device, MemoryKind::device));
    case CL_DEVICE_PINNED_MEMORY_ACCOUNT_CLUTCH:
      return reply.value<cl_memory_account_clutch>(read_account(device, MemoryKind::pinned));
    case CL_DEVICE_MANAGED_MEMORY_ACCOUNT_CLUTCH:
      return reply.value<cl_memory_account_clutch>(read_account(device, MemoryKind::managed));
    default:
      return;
  }
}

void answer_queue(Queue& queue, cl_command_queue_info name, const InfoReply& reply) {
  if (name != CL_QUEUE_NATIVE_STREAM_CLUTCH) return;
  require(queue.in_order() && queue.device().properties().is_gpu(), CL_INVALID_OPERATION,
          "only an in-order queue on a GPU has one native stream");
  reply.value<void*>(queue.share_stream());
}

}  // namespace

const Extension extensions::native{
    .name = "cl_clutch_native",
    .functions = find_function,
    .device_queries = answer_device,
    .queue_queries = answer_queue,
};

}  // namespace clutch::api
