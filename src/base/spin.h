#pragma once

namespace clutch {

/// Call this in each turn of a loop that spins on memory. On Arm it waits for some tens of cycles,
/// which spares the power and the bus that the core may share with a GPU; Arm's `yield` would do
/// nothing. On x86 it does not pause, because a hypervisor takes a run of pauses as a cue to run
/// something else.
inline void pause_in_spin() {
#ifdef __aarch64__
  asm volatile("isb" ::: "memory");
#endif
}

}  // namespace clutch
