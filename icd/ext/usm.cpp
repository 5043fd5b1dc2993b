#include <CL/cl_ext.h>

#include <bit>
#include <span>

#include "boundary/arguments.h"
#include "boundary/entry.h"
#include "boundary/info.h"
#include "core/pointers.h"
#include "ext/extension.h"
#include "ext/usm_commands.h"
#include "program/kernel.h"
#include "queue/context_queues.h"

/// cl_intel_unified_shared_memory. The extension's commands are in usm_commands.cpp.
namespace clutch::api {
namespace {

cl_mem_alloc_flags_intel checked_flags(const cl_mem_properties_intel* properties,
                                       PointerType type) {
  if (!properties || *properties == 0) return 0;
  require(properties[0] == CL_MEM_ALLOC_FLAGS_INTEL, CL_INVALID_PROPERTY,
          "{:#x} is not an allocation property", properties[0]);
  require(properties[2] == 0, CL_INVALID_PROPERTY, "the property {:#x} is unknown or repeated",
          properties[2]);
  constexpr cl_mem_alloc_flags_intel placements =
      CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
  const cl_mem_alloc_flags_intel flags = properties[1];
  const cl_mem_alloc_flags_intel allowed =
      CL_MEM_ALLOC_WRITE_COMBINED_INTEL | (type == PointerType::shared ? placements : 0);
  require((flags & ~allowed) == 0 && (flags & placements) != placements, CL_INVALID_PROPERTY,
          "the flags {:#x} are not valid for this kind of allocation", flags);
  return flags;
}

void* allocate(cl_context handle, PointerType type, cl_device_id device_handle,
               const cl_mem_properties_intel* properties, size_t size, cl_uint alignment) {
  Context& context = unwrap(handle);
  Device* device = device_handle || type == PointerType::device
                       ? &unwrap_device(device_handle, context.devices())
                       : nullptr;
  require(alignment == 0 || (std::has_single_bit(alignment) && alignment <= largest_type_size),
          CL_INVALID_VALUE, "alignment {} is not a power of two up to {}", alignment,
          largest_type_size);
  const cl_mem_alloc_flags_intel flags = checked_flags(properties, type);
  require_size_within(device ? std::span<Device* const>(&device, 1) : context.devices(), size);
  try {
    return allocate_pointer(context, {type, size, device, flags});
  } catch (const Error& error) {
    if (error.code() != CL_MEM_OBJECT_ALLOCATION_FAILURE) throw;
    throw Error(type == PointerType::host ? CL_OUT_OF_HOST_MEMORY : CL_OUT_OF_RESOURCES,
                error.what());
  }
}

void* clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel* properties,
                          size_t size, cl_uint alignment, cl_int* error) {
  return guarded(error, [&] {
    return allocate(context, PointerType::host, nullptr, properties, size, alignment);
  });
}

void* clDeviceMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel* properties, size_t size,
                            cl_uint alignment, cl_int* error) {
  return guarded(error, [&] {
    return allocate(context, PointerType::device, device, properties, size, alignment);
  });
}

void* clSharedMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel* properties, size_t size,
                            cl_uint alignment, cl_int* error) {
  return guarded(error, [&] {
    return allocate(context, PointerType::shared, device, properties, size, alignment);
  });
}

cl_int clMemFreeINTEL(cl_context handle, void* pointer) {
  return guarded([&] {
    Context& context = unwrap(handle);
    if (pointer) free_now(*allocation_to_free(context, pointer, false));
  });
}

cl_int clMemBlockingFreeINTEL(cl_context handle, void* pointer) {
  return guarded([&] {
    Context& context = unwrap(handle);
    if (!pointer) return;
    const Ref<Buffer> buffer = allocation_to_free(context, pointer, false);
    context.part<ContextQueues>().wait_for_users(*buffer->allocation());
    free_allocation(*buffer);
  });
}

cl_unified_shared_memory_type_intel type_of(const Allocation* allocation) {
  if (!allocation) return CL_MEM_TYPE_UNKNOWN_INTEL;
  const PointerType type = allocation->request().type;
  if (type == PointerType::host) return CL_MEM_TYPE_HOST_INTEL;
  return type == PointerType::device ? CL_MEM_TYPE_DEVICE_INTEL : CL_MEM_TYPE_SHARED_INTEL;
}

/// `allocation` is null for a pointer that is not in unified shared memory.
void answer(const Allocation* allocation, cl_mem_info_intel name, const InfoReply& reply) {
  const AllocationRequest request = allocation ? allocation->request() : AllocationRequest{};
  switch (name) {
    case CL_MEM_ALLOC_TYPE_INTEL:
      return reply.value<cl_unified_shared_memory_type_intel>(type_of(allocation));
    case CL_MEM_ALLOC_BASE_PTR_INTEL:
      return reply.value<void*>(allocation ? host_pointer(allocation->bytes().begin) : nullptr);
    case CL_MEM_ALLOC_SIZE_INTEL:
      return reply.value<size_t>(request.size);
    case CL_MEM_ALLOC_DEVICE_INTEL:
      return reply.value<cl_device_id>(wrap(request.device));
    case CL_MEM_ALLOC_FLAGS_INTEL:
      return reply.value<cl_mem_alloc_flags_intel>(request.flags);
    default:
      fail_unknown_query(name);
  }
}

cl_int clGetMemAllocInfoINTEL(cl_context context, const void* pointer, cl_mem_info_intel name,
                              size_t capacity, void* value, size_t* size) {
  return guarded([&] {
    const Ref<Buffer> buffer = allocation_at(unwrap(context), pointer);
    const bool known = buffer && !buffer->allocation()->is_svm();
    answer(known ? buffer->allocation() : nullptr, name, {capacity, value, size});
  });
}

cl_int clSetKernelArgMemPointerINTEL(cl_kernel handle, cl_uint index, const void* pointer) {
  return guarded([&] {
    Kernel& kernel = unwrap(handle);
    require_pointer_argument(kernel, index);
    kernel.set_address(index, address_of(pointer));
  });
}

void* find_function(std::string_view name) {
  CLUTCH_OFFER(clHostMemAllocINTEL);
  CLUTCH_OFFER(clDeviceMemAllocINTEL);
  CLUTCH_OFFER(clSharedMemAllocINTEL);
  CLUTCH_OFFER(clMemFreeINTEL);
  CLUTCH_OFFER(clMemBlockingFreeINTEL);
  CLUTCH_OFFER(clGetMemAllocInfoINTEL);
  CLUTCH_OFFER(clSetKernelArgMemPointerINTEL);
  return find_usm_command_function(name);
}

void answer_device(Device& device, cl_device_info name, const InfoReply& reply) {
  using Capabilities = cl_device_unified_shared_memory_capabilities_intel;
  constexpr Capabilities access = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL;
  constexpr Capabilities atomic = CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
  constexpr Capabilities concurrent = CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL;
  const DeviceProperties& facts = device.properties();
  const Capabilities beyond_device = access | (facts.has_atomics_in_host_memory ? atomic : 0);
  switch (name) {
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
      return reply.value<Capabilities>(beyond_device | concurrent);
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
      return reply.value<Capabilities>(access | atomic);
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
      return reply.value<Capabilities>(beyond_device | (facts.has_managed_memory ? concurrent : 0));
    case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
      return reply.value<Capabilities>(access);
    case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL:
      return reply.value<Capabilities>(0);
    default:
      return;
  }
}

}  // namespace

const Extension extensions::unified_shared_memory{
    .name = "cl_intel_unified_shared_memory",
    .version = CL_MAKE_VERSION(1, 1, 0),
    .functions = find_function,
    .device_queries = answer_device,
};

}  // namespace clutch::api
