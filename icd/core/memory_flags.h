#pragma once

#include <CL/cl.h>

/// Checks of the flags with which buffers and images are created.
namespace clutch::api {

/// Checks the flags of an object that has its own storage. Returns them, or CL_MEM_READ_WRITE if
/// none is set.
cl_mem_flags checked_memory_flags(cl_mem_flags flags);
/// Like checked_memory_flags(), but allows only the flags that say who may read and write.
cl_mem_flags checked_access_flags(cl_mem_flags flags);
void check_host_pointer(cl_mem_flags flags, const void* host_ptr);

/// Returns the full flags of a sub-buffer, or of an image made from another object. Such an object
/// may narrow its parent's access, and inherits the flags that it omits (see clCreateSubBuffer).
cl_mem_flags inherited_flags(cl_mem_flags parent, cl_mem_flags flags);

}  // namespace clutch::api
