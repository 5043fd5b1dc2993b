#pragma once

#include "device/cuda/cuda_api.h"
#include "device/properties.h"

namespace clutch::cuda {

/// Needs no context.
DeviceProperties read_properties(const Api& api, CUdevice device);

}  // namespace clutch::cuda
