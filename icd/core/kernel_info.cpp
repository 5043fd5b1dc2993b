#include <CL/cl_clutch_native.h>
#include <CL/cl_ext.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "base/align.h"
#include "boundary/arguments.h"
#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "boundary/handles.h"
#include "boundary/info.h"
#include "core/capabilities.h"
#include "program/kernel.h"

namespace clutch::api {
namespace {

using Kind = ArgumentInfo::Kind;

void answer(const Kernel& kernel, cl_kernel_info name, const InfoReply& reply) {
  switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
      return reply.string(kernel.info().name);
    case CL_KERNEL_NUM_ARGS:
      return reply.value<cl_uint>(kernel.info().arguments.size());
    case CL_KERNEL_REFERENCE_COUNT:
      return reply.value<cl_uint>(kernel.application_references());
    case CL_KERNEL_CONTEXT:
      return reply.value<cl_context>(wrap(&kernel.context()));
    case CL_KERNEL_PROGRAM:
      return reply.value<cl_program>(wrap(&kernel.program()));
    case CL_KERNEL_ATTRIBUTES:
      return reply.string(kernel.info().attributes);
    default:
      fail_unknown_query(name);
  }
}

cl_kernel_arg_address_qualifier address_qualifier(Kind kind) {
  switch (kind) {
    case Kind::global_pointer:
    case Kind::image:
      return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    case Kind::constant_pointer:
      return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    case Kind::local_pointer:
      return CL_KERNEL_ARG_ADDRESS_LOCAL;
    default:
      return CL_KERNEL_ARG_ADDRESS_PRIVATE;
  }
}

cl_kernel_arg_access_qualifier access_qualifier(const ArgumentInfo& argument) {
  if (argument.kind != Kind::image) return CL_KERNEL_ARG_ACCESS_NONE;
  if (!argument.written) return CL_KERNEL_ARG_ACCESS_READ_ONLY;
  return argument.read ? CL_KERNEL_ARG_ACCESS_READ_WRITE : CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
}

void answer(const ArgumentInfo& argument, cl_kernel_arg_info name, const InfoReply& reply) {
  switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
      return reply.value<cl_kernel_arg_address_qualifier>(address_qualifier(argument.kind));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
      return reply.value<cl_kernel_arg_access_qualifier>(access_qualifier(argument));
    case CL_KERNEL_ARG_TYPE_NAME:
      return reply.string(argument.type_name);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
      return reply.value<cl_kernel_arg_type_qualifier>(
          (argument.is_const ? CL_KERNEL_ARG_TYPE_CONST : 0) |
          (argument.is_restrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
          (argument.is_volatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0));
    case CL_KERNEL_ARG_NAME:
      return reply.string(argument.name);
    default:
      fail_unknown_query(name);
  }
}

/// `device` may be null if the kernel has only one device (see clGetKernelWorkGroupInfo).
const Kernel::Instance& instance_on(const Kernel& kernel, cl_device_id device) {
  if (!device) {
    require(kernel.instances().size() == 1, CL_INVALID_DEVICE,
            "device is null, but the kernel has {} devices", kernel.instances().size());
    return kernel.instances().front();
  }
  const Kernel::Instance* instance = kernel.on(unwrap(device));
  if (!instance) fail(CL_INVALID_DEVICE, "the kernel's program was not built for this device");
  return *instance;
}

std::array<size_t, 3> required_size(const KernelCode& code) {
  const auto [x, y, z] = code.info->required_local_size;
  return {x, y, z};
}

size_t max_group_size(const Kernel::Instance& instance) {
  return reported_group_size(*instance.code, instance.program->device().properties());
}

void answer_work_group(const Kernel& kernel, const Kernel::Instance& instance,
                       cl_kernel_work_group_info name, const InfoReply& reply) {
  const KernelCode& code = *instance.code;
  switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
      return reply.value<size_t>(max_group_size(instance));
    case CL_KERNEL_MAX_WORK_GROUP_SIZE_CLUTCH:
      return reply.value<size_t>(required_size(code)[0] != 0 ? max_group_size(instance)
                                                             : code.function.limits.max_group_size);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
      return reply.array(required_size(code));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return reply.value<size_t>(
          instance.program->device().properties().preferred_group_multiple());
    case CL_KERNEL_LOCAL_MEM_SIZE:
      return reply.value<cl_ulong>(kernel.local_memory_size(*code.info));
    // The drivers do not report spilled registers separately from other private memory.
    case CL_KERNEL_SPILL_MEM_SIZE_INTEL:
    case CL_KERNEL_PRIVATE_MEM_SIZE:
      return reply.value<cl_ulong>(code.function.limits.private_memory_size);
    default:
      fail_unknown_query(name);
  }
}

size_t items_in_input(size_t input_size, const void* input) {
  std::array<size_t, 3> local{1, 1, 1};
  require(input && input_size > 0 && input_size <= sizeof local && input_size % sizeof(size_t) == 0,
          CL_INVALID_VALUE, "input_value must be a local size of 1 to 3 dimensions");
  std::memcpy(local.data(), input, input_size);
  return local[0] * local[1] * local[2];
}

/// Returns a local size that gives exactly `count` sub-groups, or zeros if there is none. It has as
/// many dimensions as the caller has room for.
std::vector<size_t> local_size_for_count(const Kernel::Instance& instance, size_t width,
                                         size_t count, size_t capacity) {
  const size_t dimensions = capacity == 0 ? 3 : std::clamp<size_t>(capacity / sizeof(size_t), 1, 3);
  std::array<size_t, 3> local = required_size(*instance.code);
  if (local[0] == 0) local = {std::min(count, max_group_size(instance)) * width, 1, 1};
  std::vector<size_t> answer(local.begin(), local.begin() + dimensions);
  size_t items = 1;
  for (const size_t size : answer) items *= size;
  const bool fits = items > 0 && items == local[0] * local[1] * local[2] &&
                    items <= max_group_size(instance) && items == count * width;
  return fits ? answer : std::vector<size_t>(dimensions);
}

}  // namespace

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t capacity, void* value,
                       size_t* size) {
  return guarded([&] { answer(unwrap(kernel), name, InfoReply(capacity, value, size)); });
}

cl_int clGetKernelArgInfo(cl_kernel handle, cl_uint index, cl_kernel_arg_info name, size_t capacity,
                          void* value, size_t* size) {
  return guarded([&] {
    const Kernel& kernel = unwrap(handle);
    const ArgumentInfo& argument = kernel.argument(index);
    require(kernel.has_argument_info(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "the program was not compiled with -cl-kernel-arg-info");
    answer(argument, name, InfoReply(capacity, value, size));
  });
}

cl_int clGetKernelWorkGroupInfo(cl_kernel handle, cl_device_id device,
                                cl_kernel_work_group_info name, size_t capacity, void* value,
                                size_t* size) {
  return guarded([&] {
    const Kernel& kernel = unwrap(handle);
    answer_work_group(kernel, instance_on(kernel, device), name, InfoReply(capacity, value, size));
  });
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
                               size_t input_size, const void* input, size_t capacity, void* value,
                               size_t* size) {
  return guarded([&] {
    const Kernel::Instance& instance = instance_on(unwrap(kernel), device);
    const DeviceProperties& facts = instance.program->device().properties();
    require(has_sub_groups(facts), CL_INVALID_OPERATION, "the device has no sub-groups");
    const InfoReply reply(capacity, value, size);
    const size_t width = instance.code->info->sub_group_size(facts.simd_width);
    switch (name) {
      case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
        items_in_input(input_size, input);
        return reply.value<size_t>(width);
      case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
        return reply.value<size_t>(divide_up(items_in_input(input_size, input), width));
      case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
        require(input_size == sizeof(size_t), CL_INVALID_VALUE, "input_value must be one size_t");
        return reply.array(
            local_size_for_count(instance, width, items_in_input(input_size, input), capacity));
      case CL_KERNEL_MAX_NUM_SUB_GROUPS:
        return reply.value<size_t>(divide_up(max_group_size(instance), width));
      case CL_KERNEL_COMPILE_NUM_SUB_GROUPS:
        return reply.value<size_t>(instance.code->info->required_sub_groups);
      case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
        return reply.value<size_t>(instance.code->info->required_sub_group_size);
      default:
        fail_unknown_query(name);
    }
  });
}

cl_int clGetKernelSubGroupInfoKHR(cl_kernel kernel, cl_device_id device,
                                  cl_kernel_sub_group_info name, size_t input_size,
                                  const void* input, size_t capacity, void* value, size_t* size) {
  return api::clGetKernelSubGroupInfo(kernel, device, name, input_size, input, capacity, value,
                                      size);
}

}  // namespace clutch::api
