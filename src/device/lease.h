#pragma once

#include <cstdint>

namespace clutch {

class Device;

/// Keeps a device's driver context, and what is pooled in it, from being given back. Each OpenCL
/// context has one, and so has each free that is put off. Any thread may make or drop one.
class DeviceLease {
 public:
  explicit DeviceLease(Device& device);
  DeviceLease(const DeviceLease& other);
  DeviceLease& operator=(const DeviceLease&) = delete;
  ~DeviceLease();

  Device& device() const { return device_; }
  /// How many resets came before the lease.
  std::uint32_t generation() const { return generation_; }

  /// Whether other code has reset the device since the lease began. That destroys all that the
  /// lease's holder had there, which must then not be given to the driver.
  bool was_reset() const noexcept;
  /// The same, as far as is known without asking the driver.
  bool is_known_reset() const noexcept;

 private:
  Device& device_;
  std::uint32_t generation_;
};

}  // namespace clutch
