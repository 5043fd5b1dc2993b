#pragma once

#include "base/error.h"
#include "device/driver.h"
#include "device/vendor_api.h"

namespace clutch {

/// Calls a vendor's functions with one device current. GpuDriver describes the template parameters.
/// Any thread may use it.
template <class Api, class Context>
class GpuCalls {
 public:
  GpuCalls(const Api& vendor, Context& device_context, Driver& owner)
      : api(vendor), context(device_context), driver(owner) {}

  /// Returns the vendor's result.
  template <class Pointer, class... Args>
  int attempt_once(const Entry<Pointer>& entry, Args... arguments) const {
    const auto current = context.enter();
    return entry.call(arguments...);
  }

  /// Almost any call may need some of the device's memory. If the call runs out, this empties the
  /// pools and repeats it.
  template <class Pointer, class... Args>
  int attempt(const Entry<Pointer>& entry, Args... arguments) const {
    const int result = attempt_once(entry, arguments...);
    if (result != Api::out_of_memory || !driver.make_room()) [[likely]] {
      return result;
    }
    return attempt_once(entry, arguments...);
  }

  /// These two throw an Error unless the call succeeds.
  template <class Pointer, class... Args>
  void call(const Entry<Pointer>& entry, Args... arguments) const {
    const int result = attempt(entry, arguments...);
    if (result != Api::success) api.raise(entry.symbol, result);
  }
  template <class Pointer, class... Args>
  void call_once(const Entry<Pointer>& entry, Args... arguments) const {
    const int result = attempt_once(entry, arguments...);
    if (result != Api::success) api.raise(entry.symbol, result);
  }

  /// Destroys a resource, unless a reset has just done so. A failure is only logged.
  template <class Pointer, class Resource>
  void dispose(const Entry<Pointer>& entry, Resource resource) const noexcept {
    try {
      if (!driver.is_reset()) call_once(entry, resource);
    } catch (...) {
      report_exception("releasing a GPU resource");
    }
  }

  const Api& api;
  Context& context;
  Driver& driver;
};

}  // namespace clutch
