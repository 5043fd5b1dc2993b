#include "mem/driver_memory.h"

#include <cstring>
#include <utility>

#include "base/align.h"
#include "base/error.h"
#include "mem/managed_memory.h"
#include "mem/mirror_pages.h"

namespace clutch {
namespace {

/// Larger blocks of host memory need no wipe: they are whole pages, which the operating system
/// clears.
constexpr std::uint64_t largest_reused_by_host = 32 * mebibyte;
/// If postponed frees hold more than this of one kind of memory, an allocation of that kind first
/// waits for them. Device memory is exempt.
constexpr std::uint64_t most_awaiting_free = gibibyte;

std::uint64_t allocate_within_budget(const DeviceLease& lease, MemoryKind kind,
                                     std::uint64_t size) {
  Device& device = lease.device();
  MemoryBudget& budget = device.budget();
  require(budget.take(size), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "{} more bytes do not fit on {}, where {} of {} are in use", size,
          device.properties().name, budget.used(), budget.limit());
  try {
    return kind == MemoryKind::managed ? allocate_managed(lease, size)
                                       : device.driver().allocate(size);
  } catch (...) {
    budget.give_back(size);
    throw;
  }
}

void wipe(const Surplus& surplus) {
  Device& device = surplus.lease.device();
  const bool is_gpu = device.properties().is_gpu();
  const bool by_host = surplus.kind == MemoryKind::pinned || !is_gpu;
  Stream stream;
  for (const ByteRange block : surplus.blocks) {
    const bool only_on_gpu = !by_host && accounted_as(surplus.kind) == MemoryKind::device;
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
      // Carry on, because the wipes of the earlier blocks must still be waited for.
      report_exception("wiping a block");
    }
  }
  if (stream) device.fences().record(stream.get())->wait();
}

void free_block(const Surplus& surplus, ByteRange block, StreamHandle quiet_stream) {
  Driver& driver = surplus.lease.device().driver();
  if (surplus.kind == MemoryKind::pinned) return driver.free_pinned(host_pointer(block.begin));
  if (!quiet_stream || !driver.free_quietly(quiet_stream, block.begin)) driver.free(block.begin);
}

void free_now(const Surplus& surplus, bool quietly) {
  Device& device = surplus.lease.device();
  const bool exists = !surplus.lease.was_reset();
  Stream stream;
  try {
    if (exists) wipe(surplus);
    if (exists && quietly) stream = device.streams().take();
  } catch (...) {
    report_exception("wiping freed memory");
  }
  MemoryAccount& account = device.account(surplus.kind);
  for (const ByteRange block : surplus.blocks) {
    if (surplus.kind == MemoryKind::managed) forget_managed(surplus.lease, block);
    if (surplus.kind == MemoryKind::mirrored) close_mirror(block, !exists);
    if (exists) free_block(surplus, block, stream.get());
    if (surplus.kind != MemoryKind::pinned) device.budget().give_back(block.size());
    account.reserved_bytes -= block.size();
    account.bytes_awaiting_free -= block.size();
  }
}

/// Opens the block's mirror. If that fails, frees the block as plain device memory, and throws.
void mirror_or_free(const DeviceLease& lease, ByteRange block) {
  try {
    require(open_mirror(block), no_mirror, "the host cannot have the device's addresses at {:#x}",
            block.begin);
  } catch (...) {
    const MustNotFail must_not_fail;
    Surplus{lease, MemoryKind::device, {block}}.free();
    throw;
  }
}

}  // namespace

std::uint64_t allocate_from_driver(const DeviceLease& lease, MemoryKind kind, std::uint64_t size) {
  Device& device = lease.device();
  MemoryAccount& account = device.account(kind);
  // Finish the postponed frees first. If the host ran out of memory, the system would kill the
  // process before any call failed.
  if (kind != MemoryKind::device && account.bytes_awaiting_free > most_awaiting_free) {
    device.streams().wait_for_work_in_flight();
    device.idle_work().finish_frees();
  }
  const std::uint64_t address = kind == MemoryKind::pinned
                                    ? address_of(device.driver().allocate_pinned(size))
                                    : allocate_within_budget(lease, kind, size);
  account.reserved_bytes += size;
  if (kind == MemoryKind::mirrored) mirror_or_free(lease, {address, address + size});
  return address;
}

void Surplus::free() && noexcept try {
  if (blocks.empty()) return;
  const MustNotFail must_not_fail;
  Device& device = lease.device();
  for (const ByteRange block : blocks) device.account(kind).bytes_awaiting_free += block.size();
  const bool can_be_quiet = kind == MemoryKind::device && device.properties().frees_quietly;
  device.idle_work().free([surplus = std::move(*this), can_be_quiet](
                              bool is_idle) { free_now(surplus, can_be_quiet && !is_idle); },
                          can_be_quiet ? IdleWork::Disturbs::nobody : IdleWork::Disturbs::others);
} catch (...) {
  report_exception("freeing memory");
}

}  // namespace clutch
