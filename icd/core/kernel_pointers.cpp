#include <cstring>
#include <vector>

#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "boundary/handles.h"
#include "core/kernel_arguments.h"
#include "core/pointers.h"
#include "program/kernel.h"

/// The calls that give a kernel memory by address: SVM, USM and cl_ext_buffer_device_address.
namespace clutch::api {
namespace {

using Indirect = Kernel::IndirectAccess;

void set_list(Kernel& kernel, Indirect::List list, size_t size, const void* value) {
  require(size % sizeof(std::uint64_t) == 0, CL_INVALID_VALUE,
          "{} bytes are not a whole number of pointers", size);
  std::vector<std::uint64_t> addresses(size / sizeof(std::uint64_t));
  if (size > 0) std::memcpy(addresses.data(), value, size);
  kernel.indirect_access().addresses.at(list) = std::move(addresses);
}

bool truth_of(size_t size, const void* value) {
  cl_bool truth = CL_FALSE;
  require(size == sizeof truth, CL_INVALID_VALUE, "a cl_bool has {} bytes, not {}", sizeof truth,
          size);
  std::memcpy(&truth, value, size);
  return truth != CL_FALSE;
}

void allow_any(Kernel& kernel, PointerType type, bool allowed) {
  std::set<PointerType>& types = kernel.indirect_access().any_of;
  if (allowed) {
    types.insert(type);
  } else {
    types.erase(type);
  }
}

}  // namespace

void set_exec_info(Kernel& kernel, cl_kernel_exec_info name, size_t size, const void* value) {
  require(value || size == 0, CL_INVALID_VALUE, "param_value is null, but its size is {}", size);
  switch (name) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
      return set_list(kernel, Indirect::svm, size, value);
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
      return set_list(kernel, Indirect::usm, size, value);
    case CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT:
      return set_list(kernel, Indirect::device_addresses, size, value);
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
      return allow_any(kernel, PointerType::host, truth_of(size, value));
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
      return allow_any(kernel, PointerType::device, truth_of(size, value));
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
      return allow_any(kernel, PointerType::shared, truth_of(size, value));
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
      return require(!truth_of(size, value), CL_INVALID_OPERATION, "no device has system SVM");
    default:
      fail(CL_INVALID_VALUE, "{:#x} is not a kind of execution information", name);
  }
}

void require_pointer_argument(const Kernel& kernel, cl_uint index) {
  const ArgumentInfo& argument = kernel.argument(index);
  require(argument.kind == ArgumentInfo::Kind::global_pointer ||
              argument.kind == ArgumentInfo::Kind::constant_pointer || argument.may_be_pointer,
          CL_INVALID_ARG_VALUE,
          "argument {} ({} {}) of kernel '{}' is not a global or constant pointer", index,
          argument.type_name, argument.name, kernel.info().name);
}

void set_svm_argument(Kernel& kernel, cl_uint index, const void* pointer) {
  require_pointer_argument(kernel, index);
  require(!pointer || kernel.pointer_table().find_for_kernel(address_of(pointer)),
          CL_INVALID_ARG_VALUE, "{} is not in a live allocation of the kernel's context", pointer);
  kernel.set_address(index, address_of(pointer));
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void* pointer) {
  return guarded([&] { set_svm_argument(unwrap(kernel), index, pointer); });
}

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size,
                           const void* value) {
  return guarded([&] { set_exec_info(unwrap(kernel), name, size, value); });
}

}  // namespace clutch::api
