#pragma once

#include <cstdint>

#include "mem/byte_range.h"

/// Host memory at the same addresses as device memory. A driver with one address space for the host
/// and its GPUs reserves the devices' addresses in the process as inaccessible pages, so that
/// nothing else is mapped there. A mirror is those pages, made accessible. Any thread may call
/// these functions.
namespace clutch {

/// Makes the block's pages accessible; they take RAM only once they are touched. Returns false, and
/// changes nothing, unless the block consists of whole pages that are reserved in that way.
bool open_mirror(ByteRange block);
/// Makes the pages inaccessible again. Call this before the block is freed. After a reset of the
/// device it leaves the pages alone, because other code may own them by now.
void close_mirror(ByteRange block, bool was_reset) noexcept;

/// Whether the address lies in a mirror. A driver treats such an address as device memory, so it
/// must never be passed to a driver as host memory.
bool is_mirror(std::uint64_t address);

}  // namespace clutch
