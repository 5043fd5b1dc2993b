#pragma once

#include <string>
#include <type_traits>

#include "device/driver.h"
#include "device/hip/hip_abi.h"
#include "device/vendor_api.h"

namespace clutch::hip {

/// libamdhip64, opened and initialised.
class Api final : public VendorApi, public Abi {
 public:
  static constexpr unsigned event_flags = event_blocking_sync;

  /// Throws an Error with the reason if there is no usable library, or no GPU under it.
  Api();

  const char* name_of(int result) const override { return get_error_name.call(result); }

  static KernelNode kernel_node(const GridLaunch& grid, void** extra) {
    return {grid.local_size, extra, grid.function, grid.groups, nullptr, grid.dynamic_local_size};
  }

  /// HIP's release, such as "6.3.42134".
  std::string release;
  PropertiesLayout properties_layout{};

  Entry<int (*)(void*, int)> get_device_properties;
  Entry<const char* (*)(int)> get_error_name;
#define CLUTCH_DECLARE(name, symbol, parameters) Entry<std::add_pointer_t<int parameters>> name;
  CLUTCH_HIP_FUNCTIONS(CLUTCH_DECLARE)
#undef CLUTCH_DECLARE
};

}  // namespace clutch::hip
