#pragma once

#include <CL/cl.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "base/descriptor.h"
#include "base/error.h"
#include "device/context.h"

namespace clutch::api {

/// Whether a device has the extensions for external memory and semaphores.
inline bool imports_descriptors(const DeviceProperties& device) {
  return device.imports_descriptors;
}

/// Whether a context's lists of properties may name descriptors.
inline bool may_import(const Context& context) {
  return std::ranges::any_of(context.devices(), imports_descriptors, &Device::properties);
}

/// A file descriptor in a list of properties. It stays the application's unless the whole call
/// succeeds, so the driver is given a duplicate.
class GivenDescriptor {
 public:
  explicit GivenDescriptor(cl_properties value) : value_(value) {}

  /// Throws CL_INVALID_VALUE if it is not an open descriptor.
  Descriptor duplicate() const {
    require(value_ <= INT_MAX, CL_INVALID_VALUE, "{} is not a file descriptor",
            static_cast<cl_long>(value_));
    return Descriptor::duplicate(static_cast<int>(value_));
  }

  /// Nothing may fail after this.
  void close() const noexcept { ::close(static_cast<int>(value_)); }

 private:
  cl_properties value_;
};

}  // namespace clutch::api
