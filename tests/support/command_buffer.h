#pragma once

#include "support/fixture.h"

namespace clutch::test {

/// Calls an extension's function through the loader. The arguments must have its exact types.
template <class Result = cl_int, class... Args>
Result call_extension(const char* name, Args... arguments) {
  void* function = clGetExtensionFunctionAddressForPlatform(clutch_platform(), name);
  ok(function ? CL_SUCCESS : CL_INVALID_OPERATION);
  return reinterpret_cast<Result (*)(Args...)>(function)(arguments...);
}

/// A cl_command_buffer_khr. The system's headers may be of another revision.
class Commands {
 public:
  explicit Commands(cl_command_queue queue) {
    cl_int code = CL_INVALID_VALUE;
    handle_ = call_extension<void*>("clCreateCommandBufferKHR", cl_uint{1}, &queue, nullptr, &code);
    ok(code);
  }
  Commands(const Commands&) = delete;
  Commands& operator=(const Commands&) = delete;
  ~Commands() { release_(handle_); }

  /// `arguments` are those between the properties and the sync points.
  template <class... Args>
  cl_int record(const char* name, Args... arguments) const {
    return call_extension(name, handle_, nullptr, nullptr, arguments..., cl_uint{0}, nullptr,
                          nullptr, nullptr);
  }
  cl_int launch(cl_kernel kernel, std::size_t size) const {
    return record("clCommandNDRangeKernelKHR", kernel, cl_uint{1}, nullptr, &size, nullptr);
  }
  cl_int finalize() const { return call_extension("clFinalizeCommandBufferKHR", handle_); }
  cl_int enqueue(cl_event after = nullptr, cl_event* event = nullptr) const {
    return call_extension("clEnqueueCommandBufferKHR", cl_uint{0}, nullptr, handle_,
                          cl_uint{after != nullptr}, after ? &after : nullptr, event);
  }

 private:
  void* handle_;
  cl_int (*release_)(void*) = reinterpret_cast<cl_int (*)(void*)>(
      clGetExtensionFunctionAddressForPlatform(clutch_platform(), "clReleaseCommandBufferKHR"));
};

}  // namespace clutch::test
