#include "core/device_info.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "abi/compile_job.h"
#include "base/align.h"
#include "boundary/arguments.h"
#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "boundary/handles.h"
#include "core/capabilities.h"
#include "device/platform.h"
#include "ext/table.h"
#include "program/printf_output.h"

namespace clutch::api {
namespace {

/// The alignment of sub-buffers. The specification requires at least the size of a `long16`, the
/// largest type (see CL_DEVICE_MEM_BASE_ADDR_ALIGN).
constexpr cl_uint base_alignment = 128;
/// `__constant` arguments are read from global memory, so these two limits are only advice.
/// Applications use them to choose between `__constant` and `__global`.
constexpr cl_ulong constant_buffer_size = 4 * mebibyte;
constexpr cl_uint constant_arguments = 64;

void answer_identity_query(Device& device, cl_device_info name, const InfoReply& reply) {
  const DeviceProperties& facts = device.properties();
  switch (name) {
    case CL_DEVICE_TYPE:
      return reply.value<cl_device_type>(type_of(facts));
    case CL_DEVICE_NAME:
      return reply.string(facts.name);
    case CL_DEVICE_VENDOR:
      return reply.string(facts.vendor);
    case CL_DEVICE_VENDOR_ID:
      return reply.value<cl_uint>(facts.vendor_id);
    case CL_DEVICE_PLATFORM:
      return reply.value<cl_platform_id>(wrap(&Platform::instance()));
    case CL_DEVICE_PROFILE:
      return reply.string("FULL_PROFILE");
    case CL_DEVICE_VERSION:
      return reply.string(version_string());
    case CL_DEVICE_NUMERIC_VERSION:
      return reply.value<cl_version>(opencl_version());
    case CL_DRIVER_VERSION:
      return reply.string(driver_version(facts));
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED:
      // The string has the required form, but its date claims no submission to Khronos.
      return reply.string("v0000-01-01-00");
    case CL_DEVICE_EXTENSIONS:
      return answer_extension_names(device_extensions(facts), reply);
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
      return reply.array(device_extensions(facts));
    case CL_DEVICE_AVAILABLE:
      return reply.value<cl_bool>(device.is_available() ? CL_TRUE : CL_FALSE);
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE:
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC:
      return reply.value<cl_bool>(CL_TRUE);
    case CL_DEVICE_EXECUTION_CAPABILITIES:
      return reply.value<cl_device_exec_capabilities>(CL_EXEC_KERNEL);
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
      return reply.value<cl_command_queue_properties>(host_queue_properties);
    case CL_DEVICE_REFERENCE_COUNT:
      return reply.value<cl_uint>(1);
    default:
      return;
  }
}

void answer_limit_query(Device& device, cl_device_info name, const InfoReply& reply) {
  const DeviceProperties& facts = device.properties();
  switch (name) {
    case CL_DEVICE_MAX_COMPUTE_UNITS:
      return reply.value<cl_uint>(facts.compute_units);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
      return reply.value<cl_uint>(facts.clock_mhz);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS:
      return reply.value<cl_uint>(facts.max_local_size.size());
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
      return reply.array(std::array<size_t, 3>{facts.max_local_size[0], facts.max_local_size[1],
                                               facts.max_local_size[2]});
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
      return reply.value<size_t>(facts.max_group_size);
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return reply.value<size_t>(facts.preferred_group_multiple());
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION:
      return reply.value<size_t>(facts.timer_resolution_ns);
    case CL_DEVICE_ADDRESS_BITS:
      return reply.value<cl_uint>(8 * sizeof(DeviceAddress));
    case CL_DEVICE_GLOBAL_MEM_SIZE:
      return reply.value<cl_ulong>(device.memory_size());
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
      return reply.value<cl_ulong>(device.report_max_allocation());
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
      return reply.value<cl_uint>(8 * base_alignment);
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE:
      return reply.value<cl_uint>(base_alignment);
    case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE:
      return reply.value<cl_device_mem_cache_type>(CL_READ_WRITE_CACHE);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:
      return reply.value<cl_ulong>(facts.cache_size);
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE:
      return reply.value<cl_uint>(facts.cache_line_size);
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT:
      return reply.value<cl_bool>(facts.error_correction);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
      return reply.value<cl_bool>(facts.integrated);
    case CL_DEVICE_SVM_CAPABILITIES:
      return reply.value<cl_device_svm_capabilities>(
          CL_DEVICE_SVM_COARSE_GRAIN_BUFFER |
          (facts.has_managed_memory ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : 0));
    case CL_DEVICE_LOCAL_MEM_TYPE:
      return reply.value<cl_device_local_mem_type>(facts.is_gpu() ? CL_LOCAL : CL_GLOBAL);
    case CL_DEVICE_LOCAL_MEM_SIZE:
      return reply.value<cl_ulong>(
          std::min(facts.local_memory_size, facts.reported_local_memory_limit));
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE:
      return reply.value<cl_ulong>(std::min(constant_buffer_size, device.max_allocation()));
    case CL_DEVICE_MAX_CONSTANT_ARGS:
      return reply.value<cl_uint>(constant_arguments);
    case CL_DEVICE_MAX_PARAMETER_SIZE:
      return reply.value<size_t>(max_large_parameter_block);
    case CL_DEVICE_PRINTF_BUFFER_SIZE:
      return reply.value<size_t>(printf_capacity);
    default:
      return;
  }
}

void answer_absent_feature_query(Device& /*device*/, cl_device_info name, const InfoReply& reply) {
  switch (name) {
    case CL_DEVICE_PIPE_SUPPORT:
    case CL_DEVICE_MAX_PIPE_ARGS:
    case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
    case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
    case CL_DEVICE_MAX_ON_DEVICE_EVENTS:
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
      return reply.value<cl_uint>(0);
    // These answers are empty bit fields, an empty zero-terminated list and a null handle. Each is
    // a zero as wide as size_t.
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
    case CL_DEVICE_PARTITION_PROPERTIES:
    case CL_DEVICE_PARENT_DEVICE:
      static_assert(sizeof(size_t) == sizeof(cl_bitfield));
      return reply.value<size_t>(0);
    case CL_DEVICE_BUILT_IN_KERNELS:
      return reply.string("");
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION:
    case CL_DEVICE_PARTITION_TYPE:
      return reply.bytes(nullptr, 0);
    default:
      return;
  }
}

void answer(Device& device, cl_device_info name, const InfoReply& reply) {
  for (const auto subject : {answer_identity_query, answer_limit_query, answer_language_query,
                             answer_image_query, answer_absent_feature_query}) {
    subject(device, name, reply);
    if (reply.answered()) return;
  }
  answer_extension_query(device, name, reply);
}

}  // namespace

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t capacity, void* value,
                       size_t* size) {
  return guarded([&] { answer(unwrap(device), name, InfoReply(capacity, value, size)); });
}

}  // namespace clutch::api
