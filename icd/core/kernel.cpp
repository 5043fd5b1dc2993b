#include "program/kernel.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "base/readable.h"
#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "boundary/image_handles.h"
#include "core/kernel_arguments.h"
#include "program/sampler.h"

namespace clutch::api {
namespace {

template <class ClHandle>
ClHandle handle_at(const void* value) {
  require(value != nullptr, CL_INVALID_ARG_VALUE, "arg_value is null");
  ClHandle handle = nullptr;
  std::memcpy(static_cast<void*>(&handle), value, sizeof(ClHandle));
  return handle;
}

/// Returns the buffer that `value` names, or null if the application passes a null pointer.
Buffer* buffer_argument(const Kernel& kernel, cl_uint index, const void* value) {
  cl_mem handle = value ? handle_at<cl_mem>(value) : nullptr;
  if (!handle) return nullptr;
  Buffer& buffer = unwrap(handle);
  require(&buffer.context() == &kernel.context(), CL_INVALID_CONTEXT,
          "the buffer belongs to another context than the kernel");
  if (buffer.is_immutable()) {
    const ArgumentInfo& argument = kernel.argument(index);
    require(argument.is_const || !argument.written || argument.may_be_pointer, CL_INVALID_ARG_VALUE,
            "the buffer is immutable, and kernel '{}' may write through argument {}",
            kernel.info().name, index);
  }
  return &buffer;
}

void set_image(Kernel& kernel, cl_uint index, Image& image) {
  const ArgumentInfo& argument = kernel.argument(index);
  require(&image.context() == &kernel.context(), CL_INVALID_CONTEXT,
          "the image belongs to another context than the kernel");
  require(image.shape().type == argument.image_type, CL_INVALID_MEM_OBJECT,
          "argument {} is an {}, and the image has type {:#x}", index, argument.type_name,
          image.shape().type);
  const cl_mem_flags clash = (argument.read ? CL_MEM_WRITE_ONLY : 0) |
                             (argument.written ? CL_MEM_READ_ONLY | CL_MEM_IMMUTABLE_EXT : 0);
  require((image.flags() & clash) == 0, CL_INVALID_ARG_VALUE,
          "the image's flags forbid the access that argument {} declares", index);
  kernel.set_value(index, &image.descriptor());
  kernel.set_buffer(index, &image);
}

void set_sampler(Kernel& kernel, cl_uint index, const Sampler& sampler) {
  require(&sampler.context() == &kernel.context(), CL_INVALID_CONTEXT,
          "the sampler belongs to another context than the kernel");
  const SamplerBits bits = sampler.bits();
  kernel.set_value(index, &bits);
}

/// Sets an argument that may be a pointer or an integer. The value counts as a buffer if it is a
/// buffer's handle, and otherwise as a number.
void set_number_or_buffer(Kernel& kernel, cl_uint index, const void* value) {
  cl_mem handle = value ? handle_at<cl_mem>(value) : nullptr;
  const std::uint64_t word = address_of(handle);
  const bool is_buffer = word % alignof(Handle) == 0 && host_can_read(word, sizeof(Handle)) &&
                         has_kind(reinterpret_cast<const Handle*>(handle), Buffer::object_kind);
  if (is_buffer) return kernel.set_buffer(index, buffer_argument(kernel, index, value));
  kernel.set_word(index, word);
}

}  // namespace

void set_argument(Kernel& kernel, cl_uint index, size_t size, const void* value) {
  const ArgumentInfo& argument = kernel.argument(index);
  auto require_size = [&](size_t expected) {
    require(size == expected, CL_INVALID_ARG_SIZE,
            "argument {} ({} {}) of kernel '{}' takes {} bytes, not {}", index, argument.type_name,
            argument.name, kernel.info().name, expected, size);
  };
  switch (argument.kind) {
    case ArgumentInfo::Kind::value:
      if (argument.may_be_pointer) {
        require_size(sizeof(cl_mem));
        return set_number_or_buffer(kernel, index, value);
      }
      require(value != nullptr, CL_INVALID_ARG_VALUE, "the value of argument {} is null", index);
      require_size(argument.size);
      return kernel.set_value(index, value);
    case ArgumentInfo::Kind::local_pointer:
      require(!value, CL_INVALID_ARG_VALUE, "argument {} is __local, so takes no value", index);
      return kernel.set_local(index, size);
    case ArgumentInfo::Kind::global_pointer:
    case ArgumentInfo::Kind::constant_pointer:
      require_size(sizeof(cl_mem));
      return kernel.set_buffer(index, buffer_argument(kernel, index, value));
    case ArgumentInfo::Kind::image:
      require_size(sizeof(cl_mem));
      return set_image(kernel, index, unwrap_image(handle_at<cl_mem>(value)));
    case ArgumentInfo::Kind::sampler:
      require_size(sizeof(cl_sampler));
      require(value != nullptr, CL_INVALID_SAMPLER, "arg_value is null");
      return set_sampler(kernel, index, unwrap(handle_at<cl_sampler>(value)));
  }
}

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
      // Create every kernel before handing any over, so that a failure leaks none.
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
  return guarded_without_waits([&] { set_argument(unwrap(kernel), index, size, value); });
}

}  // namespace clutch::api
