#pragma once

#include "device/hip/hip_api.h"
#include "device/properties.h"

namespace clutch::hip {

/// Makes no stream or queue on the device.
DeviceProperties read_properties(const Api& api, int device);

}  // namespace clutch::hip
