#pragma once

#include <CL/cl.h>

#include <vector>

namespace clutch::api {

/// Checks a list of context properties, and returns a copy with the terminating zero. A bad
/// platform fails with CL_INVALID_PLATFORM, and any other bad name or value with `invalid`.
/// OpenGL's handles are checked later, when they are used.
std::vector<cl_context_properties> checked_context_properties(const cl_context_properties* list,
                                                              cl_int invalid = CL_INVALID_PROPERTY);

}  // namespace clutch::api
