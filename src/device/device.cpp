#include "device/device.h"

#include <algorithm>
#include <utility>

#include "base/align.h"
#include "base/settings.h"

namespace clutch {

Device::Device(std::unique_ptr<Driver> driver)
    : Object(object_kind),
      driver_(std::move(driver)),
      properties_(driver_->properties()),
      budget_(std::min(properties_.memory_size, settings().memory_limit.value_or(UINT64_MAX))),
      fences_(*driver_),
      streams_(*driver_),
      clock_(*driver_, fences_, streams_) {}

std::uint64_t Device::max_allocation() const {
  // The rest is for the driver's context, the kernels' code and their stacks.
  return align_down(memory_size() - memory_size() / 16, device_alignment);
}

}  // namespace clutch
