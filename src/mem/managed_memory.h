#pragma once

#include <cstdint>

#include "device/device.h"
#include "mem/byte_range.h"

/// Keeps a device's managed memory within what the device has free. The drivers allow more than
/// fits, and a GPU that then thrashes can hang. Any thread may call these functions.
namespace clutch {

/// Throws CL_MEM_OBJECT_ALLOCATION_FAILURE.
std::uint64_t allocate_managed(const DeviceLease& lease, std::uint64_t size);
/// Call this before freeing a block that came from allocate_managed().
void forget_managed(const DeviceLease& lease, ByteRange block) noexcept;

}  // namespace clutch
