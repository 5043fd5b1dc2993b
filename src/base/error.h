#pragma once

#include <CL/cl.h>

#include <stdexcept>
#include <string>
#include <string_view>

#include "base/format.h"

namespace clutch {

/// A failure with the OpenCL code that the application will see, and a cause for the log.
class Error : public std::runtime_error {
 public:
  Error(cl_int code, const std::string& cause) : std::runtime_error(cause), code_(code) {}
  cl_int code() const { return code_; }

 private:
  cl_int code_;
};

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(cl_int code,
                                                 fmt::format_string<const Args&...> cause,
                                                 const Args&... arguments) {
  throw Error(code, format_arguments(cause, fmt::make_format_args(arguments...)));
}

/// Fails unless `condition` holds. The cause is formatted only on failure.
template <class... Args>
void require(bool condition, cl_int code, fmt::format_string<const Args&...> cause,
             const Args&... arguments) {
  if (!condition) [[unlikely]] {
    fail<Args...>(code, cause, arguments...);
  }
}

/// The specification's name for a code, such as "CL_INVALID_VALUE".
std::string_view error_name(cl_int code);

/// Logs the exception in flight as a failure of `activity`, and returns its code.
/// Call it only from a catch block.
cl_int report_exception(std::string_view activity) noexcept;

}  // namespace clutch
