#pragma once

#include <CL/cl.h>

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <typeindex>
#include <utility>
#include <vector>

#include "base/callbacks.h"
#include "base/object.h"
#include "device/device.h"

namespace clutch {

/// Returns a pointer to the value of `name` in a context's properties, or null.
const cl_context_properties* find_property(std::span<const cl_context_properties> properties,
                                           cl_context_properties name);

/// A set of devices that share buffers, programs and events. Any thread may use it.
class Context : public Object {
 public:
  static constexpr ObjectKind object_kind = ObjectKind::context;
  using ErrorCallback = std::function<void(const char* message)>;

  /// `devices` holds each device once. `properties` is kept as the application gave it.
  Context(std::vector<Device*> devices, std::vector<cl_context_properties> properties,
          ErrorCallback on_error);

  std::span<Device* const> devices() const { return devices_; }
  bool has(const Device& device) const;
  /// The largest allocation that any of the context's devices allows.
  std::uint64_t max_allocation() const;
  /// The index of a device in devices().
  std::size_t index_of(const Device& device) const;
  std::span<const cl_context_properties> properties() const { return properties_; }
  DestructorCallbacks& destructor_callbacks() { return destructor_callbacks_; }

  /// Throws if other code is known to have reset one of the devices, which makes the context
  /// unusable.
  void require_not_reset() const;
  /// The lease that the context holds on one of its devices.
  const DeviceLease& lease_of(const Device& device) const { return leases_[index_of(device)]; }

  /// Tells the application's callback of a failure that no call can return.
  void report(const std::string& message);

  /// Returns this context's own T, which is made by `T(Context&)` on first use. The layers above
  /// keep their state for each context in this way. The call takes a lock, so keep the result.
  template <class T>
  T& part() {
    const std::lock_guard lock(parts_mutex_);
    for (const auto& [type, existing] : parts_) {
      if (type == typeid(T)) return *static_cast<T*>(existing.get());
    }
    const auto made = std::make_shared<T>(*this);
    parts_.emplace_back(typeid(T), made);
    return *made;
  }

 private:
  /// Declared first, so that the devices are given back last.
  std::vector<DeviceLease> leases_;
  DestructorCallbacks destructor_callbacks_;
  std::vector<Device*> devices_;
  std::vector<cl_context_properties> properties_;
  ErrorCallback on_error_;
  /// Recursive, because one part may ask for another while it is made.
  std::recursive_mutex parts_mutex_;
  std::vector<std::pair<std::type_index, std::shared_ptr<void>>> parts_;
};

}  // namespace clutch
