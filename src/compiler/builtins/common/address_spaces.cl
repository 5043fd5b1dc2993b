// The address space qualifier functions. Clang calls the first three for to_global and its kin.

#include "overloads.h"
#include "primitives.h"

global void* __to_global(void* pointer) {
  return __clutch_is_local(pointer) || __clutch_is_private(pointer) ? 0 : (global void*)pointer;
}

local void* __to_local(void* pointer) {
  return __clutch_is_local(pointer) ? (local void*)pointer : 0;
}

private
void* __to_private(void* pointer) {
  return __clutch_is_private(pointer) ? (private void*)pointer : 0;
}

BUILTIN cl_mem_fence_flags get_fence(const void* pointer) {
  return __clutch_is_local(pointer) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

BUILTIN cl_mem_fence_flags get_fence(void* pointer) { return get_fence((const void*)pointer); }
