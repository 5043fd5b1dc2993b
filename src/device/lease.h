#pragma once

#include <cstdint>

namespace clutch {

class Device;

/// Keeps a device's driver context, and the resources pooled in it, from being given back. Each
/// OpenCL context holds a lease, and so does each postponed free. Any thread may make or drop one.
class DeviceLease {
 public:
  explicit DeviceLease(Device& device);
  DeviceLease(const DeviceLease& other);
  DeviceLease& operator=(const DeviceLease&) = delete;
  ~DeviceLease();

  Device& device() const { return device_; }
  /// How many resets came before the lease.
  std::uint32_t generation() const { return generation_; }

  /// Whether other code has reset the device since the lease began. A reset destroys all that the
  /// holder had on the device, and those handles must not be passed to the driver again.
  bool was_reset() const noexcept;
  /// Like was_reset(), but does not ask the driver, and so may miss a recent reset.
  bool is_known_reset() const noexcept;

 private:
  Device& device_;
  std::uint32_t generation_;
};

}  // namespace clutch
