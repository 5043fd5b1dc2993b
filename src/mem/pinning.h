#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "device/device.h"
#include "mem/byte_range.h"

/// The application's memory that Clutch has pinned. There is one registry for the process, since
/// buffers of any context can share memory. Any thread may call these.
namespace clutch {

class PinnedRange;

/// Keeps a range pinned. It is null where that is someone else's to do.
using Pin = std::shared_ptr<const PinnedRange>;

/// Pins host memory for a device and its peers, if that pays and the driver agrees.
Pin try_to_pin(Device& device, ByteRange range);

/// Has a value if the device's streams can reach the range. Hold it for as long as they may.
std::optional<Pin> reach(Device& device, ByteRange range);

}  // namespace clutch
