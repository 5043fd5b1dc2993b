#pragma once

#include "mem/context_memory.h"
#include "mem/transfer.h"

namespace clutch {

/// Does any transfer, on streams of its own, and returns when it is done. Any thread may call it.
///
/// Pageable memory is never given to a GPU driver, which would copy it on one thread, and perhaps
/// ahead of the stream's waits. It goes through pinned chunks, on several threads.
void copy_and_wait(ContextMemory& memory, const Transfer& transfer);

}  // namespace clutch
