#include "mem/managed_memory.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/host.h"

namespace clutch {
namespace {

/// fits_once_gathered() is slow, so its result is trusted for this many nanoseconds.
constexpr std::uint64_t gathering_life = 1'000'000'000;

/// A device's managed blocks. Their pages count against the device's free memory only while they
/// are on the device, and no driver says which pages are.
struct ManagedBlocks {
  /// Held during an allocation, so that two threads cannot both take the last of the memory.
  std::mutex admitting;
  /// Guards the fields below.
  std::mutex mutex;
  /// The size of each block, by its address.
  std::map<std::uint64_t, std::uint64_t> blocks;
  std::uint64_t total = 0;
  /// From the last gathering of all pages on the device: its time, how many of the gathered bytes
  /// are still allocated, and how much managed and device memory would have fitted in total.
  std::uint64_t gathered_at = 0;
  std::uint64_t gathered = 0;
  std::uint64_t capacity = 0;
};

ManagedBlocks& blocks_of(const DeviceLease& lease) {
  static auto& mutex = *new std::mutex;
  // A reset destroys a device's blocks, so the list then starts again.
  static auto& all = *new std::map<std::pair<const Device*, std::uint32_t>, ManagedBlocks>;
  const std::lock_guard lock(mutex);
  return all[{&lease.device(), lease.generation()}];
}

std::uint64_t device_bytes(Device& device) {
  return device.account(MemoryKind::device).reserved_bytes;
}

bool surely_fits(Device& device, ManagedBlocks& managed, std::uint64_t size) {
  const std::uint64_t available = device.driver().available_memory();
  const std::lock_guard lock(managed.mutex);
  const std::uint64_t total = managed.total + size;
  return total <= available || (host_nanoseconds() < managed.gathered_at + gathering_life &&
                                total <= available + managed.gathered &&
                                total + device_bytes(device) <= managed.capacity);
}

/// Brings every managed page to the device, so that the memory that stays free is truly spare, and
/// returns whether `size` bytes fit there. It never moves more than is free, and stops as soon as
/// they cannot fit.
bool fits_once_gathered(Device& device, ManagedBlocks& managed, std::uint64_t size) {
  Driver& driver = device.driver();
  std::uint64_t available = driver.available_memory();
  if (size > available) return false;
  const Stream stream = device.streams().take();
  // No block may be freed during the prefetch. Other threads' frees wait for the lock, and this
  // scope keeps the calling thread from freeing any.
  const IdleWork::Freeing makes_no_room;
  const std::lock_guard lock(managed.mutex);
  for (const auto& [address, length] : managed.blocks) {
    for (std::uint64_t done = 0; done < length;) {
      const std::uint64_t piece = std::min(length - done, available);
      driver.prefetch(stream.get(), address + done, piece, false);
      device.fences().record(stream.get())->wait();
      done += piece;
      available = driver.available_memory();
      if (size > available) return false;
    }
  }
  managed.gathered_at = host_nanoseconds();
  managed.gathered = managed.total;
  managed.capacity = available + managed.total + device_bytes(device);
  return true;
}

}  // namespace

std::uint64_t allocate_managed(const DeviceLease& lease, std::uint64_t size) {
  Device& device = lease.device();
  ManagedBlocks& managed = blocks_of(lease);
  const std::lock_guard admitting(managed.admitting);
  require(surely_fits(device, managed, size) || fits_once_gathered(device, managed, size),
          CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "{} has no room for {} more bytes beside the managed memory that it holds",
          device.properties().name, size);
  const std::uint64_t address = device.driver().allocate_managed(size);
  const MustNotFail must_not_fail;
  const std::lock_guard lock(managed.mutex);
  managed.blocks.emplace(address, size);
  managed.total += size;
  return address;
}

void forget_managed(const DeviceLease& lease, ByteRange block) noexcept {
  ManagedBlocks& managed = blocks_of(lease);
  const std::lock_guard lock(managed.mutex);
  managed.blocks.erase(block.begin);
  managed.total -= block.size();
  managed.gathered -= std::min(managed.gathered, block.size());
}

}  // namespace clutch
