#pragma once

#include "device/hip/hip_api.h"
#include "device/properties.h"

namespace clutch::hip {

/// Reads a device's properties without making a stream or a queue on the device.
DeviceProperties read_properties(const Api& api, int device);

}  // namespace clutch::hip
