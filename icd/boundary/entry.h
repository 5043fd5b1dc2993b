#pragma once

#include <CL/cl.h>

#include <optional>
#include <source_location>
#include <type_traits>

#include "base/error.h"
#include "base/thread_exit.h"
#include "base/trace.h"

/// The wrappers that keep exceptions from crossing the C boundary.
///
/// Entry points have their OpenCL names and live in clutch::api, so that they are not exported
/// and cannot be confused with the loader's.
namespace clutch::api {

/// Logs the exception in flight under the entry point's name, and returns its code.
cl_int report_failure(const std::source_location& entry_point) noexcept;

/// Lives for the length of every guarded call. Refuses the call in a forked child, and traces it.
class Call {
 public:
  explicit Call(const std::source_location& entry_point);

 private:
  std::optional<TracedScope> traced_;
};

/// Calls one of the application's functions. All such calls must go through here, because the
/// function may end its thread. The thread's exit is then postponed until `guarded`, or the
/// background job, has finished.
template <class... Parameters, class... Args>
void call_back(void (*function)(Parameters...), Args... arguments) {
  call_deferring_exit([&] { function(arguments...); });
}

/// Wraps an entry point that returns a code, and that never waits, calls a device's driver or
/// destroys an object. It saves the 6 ns that `guarded` spends on disabling thread cancellation.
template <class Body>
cl_int guarded_without_waits(Body&& body,
                             std::source_location entry_point = std::source_location::current()) {
  try {
    const Call call(entry_point);
    body();
    return CL_SUCCESS;
  } catch (...) {
    return report_failure(entry_point);
  }
}

/// Wraps any other entry point that returns a code. Calls of `guarded` must not be nested.
template <class Body>
cl_int guarded(Body&& body, std::source_location entry_point = std::source_location::current()) {
  cl_int code = CL_SUCCESS;
  {
    const NoCancellation no_cancellation;
    code = guarded_without_waits(body, entry_point);
  }
  if (any_exit_was_deferred.load(std::memory_order_relaxed)) [[unlikely]] {
    resume_pending_exit();
  }
  return code;
}

/// Wraps an entry point that returns a pointer, and stores the code in `error` unless that is null.
template <class Body>
std::invoke_result_t<Body> guarded(
    cl_int* error, Body&& body,
    std::source_location entry_point = std::source_location::current()) {
  std::invoke_result_t<Body> result = nullptr;
  const cl_int code = guarded([&] { result = body(); }, entry_point);
  if (error) *error = code;
  return result;
}

}  // namespace clutch::api
