#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <vector>

#include "device/device.h"
#include "mem/byte_range.h"

/// Allocates memory from a driver, and frees it again. Both are slow, so only the pools call these
/// functions. Any thread may call them.
namespace clutch {

/// The error code for mirrored memory whose addresses cannot be mapped on the host.
constexpr cl_int no_mirror = CL_MAP_FAILURE;

/// Throws CL_MEM_OBJECT_ALLOCATION_FAILURE, or `no_mirror`.
std::uint64_t allocate_from_driver(const DeviceLease& lease, MemoryKind kind, std::uint64_t size);

/// Blocks on their way back to a driver.
struct Surplus {
  /// Wipes the blocks and frees them. The wipe is needed because a driver may give the same bytes
  /// to another context. On a busy device, this happens in the background.
  void free() && noexcept;

  DeviceLease lease;
  MemoryKind kind;
  std::vector<ByteRange> blocks;
};

}  // namespace clutch
