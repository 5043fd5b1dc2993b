#include "device/lease.h"

#include "device/device.h"

namespace clutch {

DeviceLease::DeviceLease(Device& device) : device_(device) {
  device.add_lease();
  generation_ = device.generation_;
}

DeviceLease::DeviceLease(const DeviceLease& other)
    : device_(other.device_), generation_(other.generation_) {
  device_.add_lease();
}

DeviceLease::~DeviceLease() { device_.drop_lease(); }

bool DeviceLease::was_reset() const noexcept {
  return device_.driver().is_reset() || is_known_reset();
}

bool DeviceLease::is_known_reset() const noexcept {
  return device_.driver().resets() != generation_;
}

}  // namespace clutch
