#pragma once

#include "mem/context_memory.h"
#include "mem/transfer.h"

namespace clutch {

/// Does any transfer, on streams of its own, and returns when it is done. Any thread may call it.
///
/// A GPU driver would copy pageable memory on one thread. So unless it is a small write, it goes
/// through pinned chunks, on several threads. If memory is too short for that, it still succeeds.
void copy_and_wait(ContextMemory& memory, const Transfer& transfer);

/// Whether it is a write that the device's driver does soonest by itself.
bool is_small_write(const Transfer& transfer);

}  // namespace clutch
