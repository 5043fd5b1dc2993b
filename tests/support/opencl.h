#pragma once

#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <cstddef>
#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// The least that makes OpenCL's C API pleasant in a test. Any thread may use it: a failure is an
/// exception, not a Catch2 assertion.
namespace clutch::test {

using Caller = std::source_location;

struct Failure : std::runtime_error {
  Failure(cl_int its_code, const std::string& message)
      : std::runtime_error(message), code(its_code) {}
  cl_int code;
};

/// Throws a Failure, with the code and the caller's line, unless the call succeeded.
void ok(cl_int code, Caller caller = Caller::current());

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != text.npos;
}

/// One reference to an OpenCL object. It converts to the handle.
template <class Handle, cl_int (*release)(Handle)>
class Owned {
 public:
  Owned() = default;
  explicit Owned(Handle handle) : handle_(handle) {}
  Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Owned& operator=(Owned other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() { reset(); }

  operator Handle() const { return handle_; }
  Handle get() const { return handle_; }
  /// As a list of one, such as a wait list.
  const Handle* address() const { return &handle_; }
  /// For a call that returns a new reference through a parameter.
  Handle* out() {
    reset();
    return &handle_;
  }
  void reset() {
    if (handle_) release(std::exchange(handle_, nullptr));
  }

 private:
  Handle handle_ = nullptr;
};

using Context = Owned<cl_context, clReleaseContext>;
using Queue = Owned<cl_command_queue, clReleaseCommandQueue>;
using Buffer = Owned<cl_mem, clReleaseMemObject>;
using Program = Owned<cl_program, clReleaseProgram>;
using Kernel = Owned<cl_kernel, clReleaseKernel>;
using Sampler = Owned<cl_sampler, clReleaseSampler>;
using Event = Owned<cl_event, clReleaseEvent>;

/// Calls a function whose last parameter is `errcode_ret`, and throws if it fails:
/// `Event gate(create(clCreateUserEvent, context))`.
template <class Function, class... Args>
auto create(Function function, const Args&... arguments) {
  cl_int code = CL_INVALID_VALUE;
  const auto result = function(arguments..., &code);
  ok(code);
  return result;
}

/// The code from such a call that is meant to fail. If it gives an object, this is CL_SUCCESS.
template <class Function, class... Args>
cl_int refusal(Function function, const Args&... arguments) {
  cl_int code = CL_SUCCESS;
  return function(arguments..., &code) ? CL_SUCCESS : code;
}

/// The whole answer of any clGet*Info: `info_array<size_t>(clGetDeviceInfo, device, name)`.
template <class T, class Function, class... Args>
std::vector<T> info_array(Function query, const Args&... arguments) {
  std::size_t size = 0;
  ok(query(arguments..., 0, nullptr, &size));
  constexpr std::size_t element = sizeof(T[1]);
  ok(size % element == 0 ? CL_SUCCESS : CL_INVALID_VALUE);
  std::vector<T> answer(size / element);
  if (size > 0) ok(query(arguments..., size, answer.data(), nullptr));
  return answer;
}

/// An answer that must be exactly one T.
template <class T, class Function, class... Args>
T info(Function query, const Args&... arguments) {
  const std::vector<T> answer = info_array<T>(query, arguments...);
  ok(answer.size() == 1 ? CL_SUCCESS : CL_INVALID_VALUE);
  return answer[0];
}

template <class Function, class... Args>
std::string info_string(Function query, const Args&... arguments) {
  const std::vector<char> answer = info_array<char>(query, arguments...);
  ok(!answer.empty() && answer.back() == '\0' ? CL_SUCCESS : CL_INVALID_VALUE);
  return {answer.begin(), answer.end() - 1};
}

/// A `__local` argument of this many bytes.
struct Local {
  std::size_t size;
};

template <class T>
void set_argument(cl_kernel kernel, cl_uint index, const T& value) {
  ok(clSetKernelArg(kernel, index, sizeof(T[1]), &value));
}

inline void set_argument(cl_kernel kernel, cl_uint index, const Buffer& buffer) {
  set_argument(kernel, index, buffer.get());
}

inline void set_argument(cl_kernel kernel, cl_uint index, const Sampler& sampler) {
  set_argument(kernel, index, sampler.get());
}

inline void set_argument(cl_kernel kernel, cl_uint index, Local local) {
  ok(clSetKernelArg(kernel, index, local.size, nullptr));
}

template <class... Args>
void set_arguments(cl_kernel kernel, const Args&... arguments) {
  cl_uint index = 0;
  (set_argument(kernel, index++, arguments), ...);
}

}  // namespace clutch::test
