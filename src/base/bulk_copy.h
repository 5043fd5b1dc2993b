#pragma once

#include <cstddef>

namespace clutch {

/// Like memcpy, but writes straight to memory and bypasses the cache. Use it for bytes that this
/// core will not read soon.
void copy_past_cache(void* destination, const void* source, std::size_t size);

}  // namespace clutch
