#pragma once

#include <cstddef>

namespace clutch {

/// As memcpy, for bytes that this core will not use soon: they go to memory, and not to its cache.
void copy_past_cache(void* destination, const void* source, std::size_t size);

}  // namespace clutch
