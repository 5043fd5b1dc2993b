#include "device/context.h"

#include <algorithm>

#include "base/error.h"
#include "base/forks.h"

namespace clutch {

const cl_context_properties* find_property(std::span<const cl_context_properties> properties,
                                           cl_context_properties name) {
  for (std::size_t index = 0; index + 1 < properties.size(); index += 2) {
    if (properties[index] == name) return &properties[index + 1];
  }
  return nullptr;
}

Context::Context(std::vector<Device*> devices, std::vector<cl_context_properties> properties,
                 ErrorCallback on_error)
    : Object(object_kind),
      devices_(std::move(devices)),
      properties_(std::move(properties)),
      on_error_(std::move(on_error)) {
  disown_later_forks();
  leases_.reserve(devices_.size());
  for (Device* device : devices_) {
    leases_.push_back(device->lease_anew());
    // With several devices, open each only when it is used, so that unused ones cost nothing. But
    // open an exclusive device now, as only this call can report that it is not available.
    if (devices_.size() == 1 || device->properties().is_exclusive) device->driver().open();
  }
}

void Context::require_not_reset() const {
  require(std::ranges::none_of(leases_, &DeviceLease::is_known_reset), CL_OUT_OF_RESOURCES,
          "other code has reset the device, as cudaDeviceReset does; make a new OpenCL context");
}

std::uint64_t Context::max_allocation() const {
  return std::ranges::max(devices_, {}, &Device::max_allocation)->max_allocation();
}

bool Context::has(const Device& device) const { return index_of(device) < devices_.size(); }

std::size_t Context::index_of(const Device& device) const {
  return std::ranges::find(devices_, &device) - devices_.begin();
}

void Context::report(const std::string& message) {
  if (!on_error_) return;
  call_application([context = Ref(*this), message] { context->on_error_(message.c_str()); });
}

}  // namespace clutch
