#include "program/kernel.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "entry.h"
#include "entry_points.h"
#include "handles.h"

namespace clutch::api {
namespace {

/// Null where the application passes a null pointer.
Buffer* buffer_argument(const Kernel& kernel, const void* value) {
  cl_mem handle = nullptr;
  if (value) std::memcpy(static_cast<void*>(&handle), value, sizeof(cl_mem));
  if (!handle) return nullptr;
  Buffer& buffer = unwrap(handle);
  require(&buffer.context() == &kernel.context(), CL_INVALID_MEM_OBJECT,
          "the buffer belongs to another context than the kernel");
  return &buffer;
}

void set_argument(Kernel& kernel, cl_uint index, size_t size, const void* value) {
  const ArgumentInfo& argument = kernel.argument(index);
  auto require_size = [&](size_t expected) {
    require(size == expected, CL_INVALID_ARG_SIZE,
            "argument {} ({} {}) of kernel '{}' takes {} bytes, not {}", index, argument.type_name,
            argument.name, kernel.info().name, expected, size);
  };
  switch (argument.kind) {
    case ArgumentInfo::Kind::value:
      require(value != nullptr, CL_INVALID_ARG_VALUE, "the value of argument {} is null", index);
      require_size(argument.size);
      return kernel.set_value(index, value);
    case ArgumentInfo::Kind::local_pointer:
      require(!value, CL_INVALID_ARG_VALUE, "argument {} is __local, so takes no value", index);
      require(size > 0, CL_INVALID_ARG_SIZE, "argument {} is __local, and its size is 0", index);
      return kernel.set_local(index, size);
    case ArgumentInfo::Kind::global_pointer:
    case ArgumentInfo::Kind::constant_pointer:
      require_size(sizeof(cl_mem));
      return kernel.set_buffer(index, buffer_argument(kernel, value));
  }
}

}  // namespace

cl_kernel clCreateKernel(cl_program handle, const char* name, cl_int* error) {
  return guarded(error, [&] {
    Program& program = unwrap(handle);
    require(name != nullptr, CL_INVALID_VALUE, "kernel_name is null");
    return hand_over(make_ref<Kernel>(program, name));
  });
}

cl_int clCreateKernelsInProgram(cl_program handle, cl_uint capacity, cl_kernel* kernels,
                                cl_uint* count) {
  return guarded([&] {
    Program& program = unwrap(handle);
    std::vector<std::string> names = program.kernel_names();
    std::erase_if(names, [&](const std::string& name) { return !program.declares_alike(name); });
    if (kernels) {
      require(capacity >= names.size(), CL_INVALID_VALUE,
              "the program has {} kernels, but there is room for {}", names.size(), capacity);
      // The application gets all of them or none.
      std::vector<Ref<Kernel>> made;
      made.reserve(names.size());
      for (const std::string& name : names) made.push_back(make_ref<Kernel>(program, name));
      std::ranges::transform(made, kernels, hand_over<Kernel>);
    }
    if (count) *count = names.size();
  });
}

cl_kernel clCloneKernel(cl_kernel kernel, cl_int* error) {
  return guarded(error, [&] { return hand_over(make_ref<Kernel>(unwrap(kernel))); });
}

cl_int clRetainKernel(cl_kernel kernel) {
  return guarded([&] { retain(kernel); });
}

cl_int clReleaseKernel(cl_kernel kernel) {
  return guarded([&] { release(kernel); });
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  return guarded([&] { set_argument(unwrap(kernel), index, size, value); });
}

}  // namespace clutch::api
