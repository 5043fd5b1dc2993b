// Barriers and the fences of OpenCL C 1.2.

#include "overloads.h"
#include "primitives.h"

BUILTIN void barrier(cl_mem_fence_flags flags) { __clutch_barrier(); }

BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { __clutch_barrier(); }

BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  const bool beyond_group = (flags & CLK_GLOBAL_MEM_FENCE) != 0 &&
                            (scope == memory_scope_device || scope == memory_scope_all_devices);
  if (beyond_group) __clutch_fence(flags);
  __clutch_barrier();
  if (beyond_group) __clutch_fence(flags);
}

BUILTIN void mem_fence(cl_mem_fence_flags flags) { __clutch_fence(flags); }
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { __clutch_fence(flags); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { __clutch_fence(flags); }
