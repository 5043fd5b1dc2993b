#include "device/context.h"

#include <algorithm>

#include "base/forks.h"

namespace clutch {

Context::Context(std::vector<Device*> devices, std::vector<cl_context_properties> properties,
                 ErrorCallback on_error)
    : Object(object_kind),
      devices_(std::move(devices)),
      properties_(std::move(properties)),
      on_error_(std::move(on_error)) {
  disown_later_forks();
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
