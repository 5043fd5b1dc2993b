#pragma once

#include <memory>
#include <utility>

#include "base/reserve.h"
#include "device/device.h"

namespace clutch {

/// Returns a shared owner of a driver object whose destructor may wait for running kernels. After
/// its last owner has gone, the object is destroyed once the device is idle, like any other free.
template <class T>
std::shared_ptr<T> destroyed_when_idle(const DeviceLease& lease, std::unique_ptr<T> object) {
  const MustNotFail must_not_fail;
  return {object.release(), [lease](T* unused) {
            const MustNotFail also_must_not_fail;
            lease.device().idle_work().free([unused, lease](bool /*is_idle*/) { delete unused; });
          }};
}

}  // namespace clutch
