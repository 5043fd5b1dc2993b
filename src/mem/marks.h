#pragma once

#include <cstdint>

#include "mem/context_memory.h"
#include "mem/transfer.h"

namespace clutch {

/// The word that fills new memory under CLUTCH_CHECK. It reads as a NaN in both `float` and
/// `double`, and is far out of range as an index.
constexpr std::uint32_t unset_mark = 0x7FFA'DEAD;

/// Fills `size` bytes with `unset_mark`, and waits until that is done.
void mark_as_unset(ContextMemory& memory, Place place, std::uint64_t size);

}  // namespace clutch
