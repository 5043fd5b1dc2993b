#pragma once

#include <CL/cl.h>

/// The flags with which buffers and images are made.
namespace clutch::api {

/// For an object with storage of its own. Returns the flags, with the default filled in.
cl_mem_flags checked_memory_flags(cl_mem_flags flags);
/// The same for a buffer whose flags may say only who can read and write it.
cl_mem_flags checked_access_flags(cl_mem_flags flags);
void check_host_pointer(cl_mem_flags flags, const void* host_ptr);

/// A sub-buffer, or an image of another object, may narrow its parent's access, and inherits what
/// it leaves unsaid.
cl_mem_flags inherited_flags(cl_mem_flags parent, cl_mem_flags flags);

}  // namespace clutch::api
