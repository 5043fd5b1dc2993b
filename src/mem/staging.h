#pragma once

#include "mem/context_memory.h"
#include "mem/transfer.h"

namespace clutch {

/// Does any transfer, on streams of its own, and returns when it is done. Any thread may call it.
///
/// A GPU driver would copy pageable memory on one thread. So, except in a small write, pageable
/// memory goes through pinned chunks on several threads. If there is no memory for the chunks, the
/// transfer still succeeds, more slowly.
void copy_and_wait(ContextMemory& memory, const Transfer& transfer);

/// Whether the transfer is a small write, which the device's driver does fastest by itself.
bool is_small_write(const Transfer& transfer);

}  // namespace clutch
