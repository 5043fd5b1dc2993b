#pragma once

#include <CL/cl.h>

#include <optional>
#include <source_location>
#include <type_traits>

#include "base/error.h"
#include "base/trace.h"

/// The wrappers that keep exceptions from crossing the C boundary.
///
/// Entry points have their OpenCL names and live in clutch::api, so that they are not exported
/// and cannot be confused with the loader's.
namespace clutch::api {

/// Logs the exception in flight under the entry point's name, and returns its code.
cl_int report_failure(const std::source_location& entry_point) noexcept;

/// Stands around the work of every entry point.
class Call {
 public:
  explicit Call(const std::source_location& entry_point);

 private:
  std::optional<TracedScope> traced_;
};

/// For an entry point that returns a code.
template <class Body>
cl_int guarded(Body&& body, std::source_location entry_point = std::source_location::current()) {
  try {
    const Call call(entry_point);
    body();
    return CL_SUCCESS;
  } catch (...) {
    return report_failure(entry_point);
  }
}

/// For an entry point that returns a pointer, and its code through `error`, which may be null.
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
