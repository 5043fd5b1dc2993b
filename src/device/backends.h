#pragma once

#include <memory>
#include <vector>

#include "device/driver.h"

/// Each function lists one back end's devices, without creating a context, a thread or a pool. If
/// the back end's library is missing, broken or too old, it throws an Error that says so.
namespace clutch {

using Drivers = std::vector<std::unique_ptr<Driver>>;

Drivers find_cuda_devices();
Drivers find_hip_devices();

/// Makes `count` CPU devices, which together report at most half of the RAM.
Drivers make_cpu_devices(unsigned count);

}  // namespace clutch
