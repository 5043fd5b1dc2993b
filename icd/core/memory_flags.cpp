#include "core/memory_flags.h"

#include <CL/cl_ext.h>

#include <bit>

#include "base/error.h"

namespace clutch::api {
namespace {

constexpr cl_mem_flags kernel_access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags host_access =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags host_pointer_use =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// Refuses flags that are not `allowed`, and those that exclude each other (see clCreateBuffer).
void check_flags(cl_mem_flags flags, cl_mem_flags allowed) {
  require((flags & ~allowed) == 0, CL_INVALID_VALUE, "the flags {:#x} are not allowed here",
          flags & ~allowed);
  for (const cl_mem_flags choice :
       {kernel_access, host_access, cl_mem_flags{CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR},
        cl_mem_flags{CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR}}) {
    require(std::popcount(flags & choice) <= 1, CL_INVALID_VALUE,
            "the flags {:#x} exclude each other", flags & choice);
  }
  constexpr cl_mem_flags writing = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_HOST_WRITE_ONLY;
  require((flags & CL_MEM_IMMUTABLE_EXT) == 0 || (flags & writing) == 0, CL_INVALID_VALUE,
          "an immutable object cannot have the flags {:#x}", flags & writing);
}

}  // namespace

cl_mem_flags checked_memory_flags(cl_mem_flags flags) {
  check_flags(flags, kernel_access | host_access | host_pointer_use | CL_MEM_IMMUTABLE_EXT);
  return flags == 0 ? CL_MEM_READ_WRITE : flags;
}

cl_mem_flags checked_access_flags(cl_mem_flags flags) {
  check_flags(flags, kernel_access | host_access);
  return flags == 0 ? CL_MEM_READ_WRITE : flags;
}

void check_host_pointer(cl_mem_flags flags, const void* host_ptr) {
  const bool wants_pointer = (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0;
  require(wants_pointer || (flags & CL_MEM_IMMUTABLE_EXT) == 0, CL_INVALID_VALUE,
          "an immutable object gets its contents by CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR");
  require(wants_pointer == (host_ptr != nullptr), CL_INVALID_HOST_PTR,
          "host_ptr goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and only with them");
}

cl_mem_flags inherited_flags(cl_mem_flags parent, cl_mem_flags flags) {
  flags |= parent & CL_MEM_IMMUTABLE_EXT;
  check_flags(flags, kernel_access | host_access | CL_MEM_IMMUTABLE_EXT);
  if (flags & CL_MEM_IMMUTABLE_EXT) {
    parent &= ~cl_mem_flags{CL_MEM_READ_WRITE};
    check_flags(parent | CL_MEM_IMMUTABLE_EXT, ~cl_mem_flags{0});
  }
  const auto narrowed = [&](cl_mem_flags group, cl_mem_flags widest, cl_mem_flags narrowest) {
    const cl_mem_flags inherited = parent & group;
    const cl_mem_flags asked = flags & group;
    if (asked == 0) return inherited;
    require(inherited == 0 || inherited == widest || asked == inherited || asked == narrowest,
            CL_INVALID_VALUE, "the flag {:#x} allows more than the parent's {:#x}", asked,
            inherited);
    return asked;
  };
  return narrowed(kernel_access, CL_MEM_READ_WRITE, 0) |
         narrowed(host_access, 0, CL_MEM_HOST_NO_ACCESS) | (parent & host_pointer_use) |
         (flags & CL_MEM_IMMUTABLE_EXT);
}

}  // namespace clutch::api
