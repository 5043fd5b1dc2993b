#include "mem/driver_memory.h"

#include <cstring>

#include "base/align.h"
#include "base/error.h"

namespace clutch {
namespace {

/// Larger blocks of the host's memory are whole pages, which the kernel clears.
constexpr std::uint64_t largest_reused_by_host = 32 * mebibyte;

std::uint64_t allocate_within_budget(Device& device, MemoryKind kind, std::uint64_t size) {
  MemoryBudget& budget = device.budget();
  require(budget.take(size), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "{} more bytes do not fit on {}, where {} of {} are in use", size,
          device.properties().name, budget.used(), budget.limit());
  try {
    Driver& driver = device.driver();
    return kind == MemoryKind::managed ? driver.allocate_managed(size) : driver.allocate(size);
  } catch (...) {
    budget.give_back(size);
    throw;
  }
}

void wipe(const Surplus& surplus) {
  Device& device = *surplus.device;
  const bool is_gpu = device.properties().is_gpu();
  const bool by_host = surplus.kind == MemoryKind::pinned || !is_gpu;
  Stream stream;
  for (const ByteRange block : surplus.blocks) {
    const bool only_on_gpu = !by_host && surplus.kind == MemoryKind::device;
    if (block.size() > largest_reused_by_host && !only_on_gpu) continue;
    if (by_host) {
      // A driver that has shut down, as at exit, may have taken its pinned memory with it.
      std::byte* bytes = host_pointer(block.begin);
      if (!is_gpu || device.driver().is_pinned(bytes, block.size()))
        std::memset(bytes, 0, block.size());
      continue;
    }
    if (!stream) stream = device.streams().take();
    try {
      device.driver().set(stream.get(), block.begin, 0, 1, block.size());
    } catch (...) {
      // The earlier blocks must still be waited for.
      report_exception("wiping a block");
    }
  }
  if (stream) device.fences().record(stream.get())->wait();
}

}  // namespace

std::uint64_t allocate_from_driver(Device& device, MemoryKind kind, std::uint64_t size) {
  // Counted first, so that two threads cannot both take the last of the managed memory.
  MemoryAccount& account = device.account(kind);
  const std::uint64_t total = account.reserved_bytes += size;
  try {
    if (kind == MemoryKind::pinned) return address_of(device.driver().allocate_pinned(size));
    if (kind == MemoryKind::managed) {
      // The drivers allow more than fits, and a GPU that then thrashes can hang.
      const std::uint64_t available = device.driver().available_memory();
      require(total <= available, CL_MEM_OBJECT_ALLOCATION_FAILURE,
              "{} more bytes would make {} of managed memory, and {} has {} free", size, total,
              device.properties().name, available);
    }
    return allocate_within_budget(device, kind, size);
  } catch (...) {
    account.reserved_bytes -= size;
    throw;
  }
}

void Surplus::free() const noexcept {
  try {
    wipe(*this);
  } catch (...) {
    report_exception("wiping freed memory");
  }
  Driver& driver = device->driver();
  for (const ByteRange block : blocks) {
    if (kind == MemoryKind::pinned) {
      driver.free_pinned(host_pointer(block.begin));
    } else {
      driver.free(block.begin);
      device->budget().give_back(block.size());
    }
    device->account(kind).reserved_bytes -= block.size();
  }
}

}  // namespace clutch
