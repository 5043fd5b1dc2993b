#pragma once

#include <CL/cl.h>

#include <optional>

#include "mem/storage.h"

namespace clutch::api {

/// Checks the arguments of clCreateBufferWithProperties, and creates the buffer. If `mode` is
/// given, it overrides the mode that the flags imply, except with CL_MEM_USE_HOST_PTR.
cl_mem create_buffer(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                     size_t size, void* host_ptr, std::optional<AllocMode> mode = std::nullopt);

}  // namespace clutch::api
