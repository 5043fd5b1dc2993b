#pragma once

#include <cstdint>

#include "device/properties.h"
#include "program/ndrange.h"

namespace clutch {

/// Large enough that starting groups is not the bottleneck, and small enough that whole groups
/// fit a compute unit with little left over, whatever their registers.
constexpr std::uint64_t usual_group_size = 256;

/// What bears on the size of a kernel's groups.
struct GroupNeeds {
  /// As the kernel's registers allow.
  std::uint32_t max_size;
  /// Bytes for each group.
  std::uint64_t local_memory;
  bool uniform;
  /// A kernel that cannot tell one group from another may get partial ones, though `uniform`.
  bool sees_groups = true;
};

/// A local size that keeps the device full, for a range with no empty dimension. It divides the
/// range unless the kernel can take partial groups and no divisor would fill a warp.
Sizes choose_local_size(const Sizes& global_size, const GroupNeeds& needs,
                        const DeviceProperties& device);

}  // namespace clutch
