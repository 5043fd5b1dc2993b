#include "primitives.h"

#define SPECIAL_REGISTER(axis, name)                                                \
  along(axis, __nvvm_read_ptx_sreg_##name##_x(), __nvvm_read_ptx_sreg_##name##_y(), \
        __nvvm_read_ptx_sreg_##name##_z())

uint __clutch_local_id(uint axis) { return SPECIAL_REGISTER(axis, tid); }
uint __clutch_group_id(uint axis) { return SPECIAL_REGISTER(axis, ctaid); }
uint __clutch_group_size(uint axis) { return SPECIAL_REGISTER(axis, ntid); }
uint __clutch_group_count(uint axis) { return SPECIAL_REGISTER(axis, nctaid); }

void __clutch_barrier(void) { __nvvm_bar_sync(0); }

void __clutch_fence(cl_mem_fence_flags flags) {
  if ((flags & CLK_GLOBAL_MEM_FENCE) != 0) {
    __nvvm_membar_gl();
  } else {
    __nvvm_membar_cta();
  }
  // Applications keep a warp in step with a local fence. Since sm_70 that takes an instruction,
  // which names only the lanes that are here: waiting for the others could hang divergent code.
  if ((flags & CLK_LOCAL_MEM_FENCE) != 0 && __clutch_processor() >= 70) {
    __nvvm_bar_warp_sync(__nvvm_activemask());
  }
}

bool __clutch_is_local(const void* pointer) { return __nvvm_isspacep_shared(pointer); }
bool __clutch_is_private(const void* pointer) { return __nvvm_isspacep_local(pointer); }
