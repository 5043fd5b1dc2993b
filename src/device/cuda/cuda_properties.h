#pragma once

#include "device/cuda/cuda_api.h"
#include "device/properties.h"

namespace clutch::cuda {

/// Reads a device's properties without making a CUDA context.
DeviceProperties read_properties(const Api& api, CUdevice device);

}  // namespace clutch::cuda
