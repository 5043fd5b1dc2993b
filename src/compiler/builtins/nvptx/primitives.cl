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
  // Applications keep a warp in step with a local fence. Since sm_70 that takes an instruction,
  // which names only the lanes that are here: waiting for the others could hang divergent code.
  const bool syncs_lanes = (flags & CLK_LOCAL_MEM_FENCE) != 0 && __clutch_processor() >= 70;
  if ((flags & CLK_GLOBAL_MEM_FENCE) != 0) {
    __nvvm_membar_gl();
  } else if (!syncs_lanes) {
    // That instruction is a local fence too. No compiler moves an access across it, and a
    // multiprocessor carries out each warp's accesses to local memory in order.
    __nvvm_membar_cta();
  }
  if (syncs_lanes) __nvvm_bar_warp_sync(__nvvm_activemask());
}

uint dynamic_local_size(void) __asm__("llvm.nvvm.read.ptx.sreg.dynamic_smem_size");

ulong __clutch_dynamic_local_end(void) {
  return (ulong)(__clutch_dynamic_local() + dynamic_local_size());
}

bool __clutch_is_local(const void* pointer) { return __nvvm_isspacep_shared(pointer); }
bool __clutch_is_private(const void* pointer) { return __nvvm_isspacep_local(pointer); }

uint __clutch_lane(void) { return __nvvm_read_ptx_sreg_laneid(); }
Lanes __clutch_active_lanes(void) { return __nvvm_activemask(); }
Lanes __clutch_ballot(Lanes members, bool vote) { return __nvvm_vote_ballot_sync(members, vote); }

uint __clutch_read_lane(Lanes members, uint value, uint lane) {
  return __nvvm_shfl_sync_idx_i32(members, value, lane, 31);
}

void __clutch_sync_lanes(void) { __nvvm_bar_warp_sync(UINT_MAX); }

ulong __clutch_device_clock(void) { return __builtin_readsteadycounter(); }
ulong __clutch_group_clock(void) { return __builtin_readcyclecounter(); }
