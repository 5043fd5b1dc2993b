#pragma once

#include "base/error.h"

namespace clutch {

/// Ends the build, with `cause` as a line of its log. Never call it from a callback of LLVM's,
/// whose frames cannot unwind.
template <class... Args>
[[noreturn]] void reject(fmt::format_string<const Args&...> cause, const Args&... arguments) {
  fail<Args...>(CL_BUILD_PROGRAM_FAILURE, cause, arguments...);
}

}  // namespace clutch
