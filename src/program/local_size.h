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
  /// The limit that the application is told, by which it may have sized the kernel's arrays.
  std::uint32_t max_size = 0;
  /// Bytes for each group.
  std::uint64_t local_memory = 0;
  /// Along this many of the first axes, the groups need not divide the range, at no cost.
  std::uint32_t guarded_axes = 0;
  /// Whether the range may end in partial groups, which cost more launches and another variant.
  bool takes_partial_groups = false;
};

/// A local size that keeps the device full, for a range with no empty dimension. Neighbours along
/// the first axis share memory transactions, so the groups are at least a warp wide, or as wide as
/// the range, unless they must divide it and no such width does. Any thread may call it.
Sizes choose_local_size(const Sizes& global_size, const GroupNeeds& needs,
                        const DeviceProperties& device);

}  // namespace clutch
