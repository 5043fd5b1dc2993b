#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "base/object.h"
#include "device/device.h"

namespace clutch {

/// The one platform. It is never destroyed. Any thread may use it.
class Platform : public Object {
 public:
  static constexpr ObjectKind object_kind = ObjectKind::platform;

  /// This does not open any GPU driver.
  static Platform& instance();

  /// The first call opens the GPU drivers. A back end that fails is logged and left out.
  std::span<const Ref<Device>> devices();

 private:
  Platform();

  std::once_flag listed_;
  std::vector<Ref<Device>> devices_;
};

}  // namespace clutch
