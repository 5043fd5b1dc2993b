#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "device/context.h"
#include "mem/allocation.h"
#include "mem/context_memory.h"
#include "mem/host_memory.h"
#include "mem/mapping.h"
#include "mem/residency.h"

namespace clutch {

enum class AllocMode : std::uint8_t {
  /// Device memory alone. A map borrows pinned memory.
  classic,
  /// The application's memory is the host copy.
  use_host_ptr,
  /// Like classic, but with initial contents.
  copy_in,
  /// Pinned memory is the host copy.
  alloc_host_ptr,
  /// Like alloc_host_ptr, but even a GPU with memory of its own works directly in the host copy.
  on_host_only,
};

/// The bytes of a root buffer: a copy on each device that has used them, and perhaps one on the
/// host. Where every device of the context can work in the host's copy, that is the only one, and
/// the storage is called unified. Any thread may use it.
class Storage {
 public:
  /// For use_host_ptr, `host_ptr` is the host copy. In other modes it is either null, or points to
  /// initial contents, which are read before the constructor returns.
  Storage(Context& context, AllocMode mode, std::uint64_t size, void* host_ptr);
  /// Creates a storage whose only copy is part of an allocation.
  Storage(Context& context, AllocMode mode, std::shared_ptr<Allocation> allocation,
          ByteRange bytes);

  /// Copies a new storage's initial contents from a box of host memory, and waits until that is
  /// done.
  void copy_in(Layout stored, Layout host, Extent extent);

  /// Null for a storage with copies of its own.
  const std::shared_ptr<Allocation>& allocation() const { return allocation_; }
  /// Null unless the allocation is mirrored.
  Mirror* mirror() const { return allocation_ ? allocation_->mirror() : nullptr; }
  std::uint64_t size() const { return size_; }
  AllocMode mode() const { return mode_; }
  ContextMemory& memory() const { return memory_; }
  /// Null if there is no host copy. For a storage over an allocation, this is the allocation's
  /// address, even if that is device memory.
  std::byte* host_copy() const { return host_copy_; }
  /// Whether a map returns a pointer into one of the copies, or into a mirror.
  bool maps_in_place() const;
  /// The address of the storage's first byte in such a map. This may allocate, as address_on()
  /// does.
  std::uint64_t address_for_maps();

  /// Returns the address of the copy at a location. The first call for a device allocates its copy.
  /// Throws CL_INVALID_OPERATION if the device cannot reach the storage's allocation.
  std::uint64_t address_on(Location location);
  std::uint64_t address_on(Device& device) { return address_on(&device); }

  /// Returns the place at which a copy on the device's queue finds a box. `layout` starts at an
  /// offset in the storage.
  Place place_for(Device& device, Layout layout);

  /// Like address_on(), but never allocates: it returns zero for a device that has no copy yet.
  std::uint64_t allocated_address_on(Location location) const;
  /// Whether the storage has no copy anywhere yet, which means that it was never written.
  bool is_blank() const { return !host_copy_ && !any_device_copy(); }
  /// Chooses among the existing copies where to read a range: on the device, unless another copy
  /// saves a move.
  Location source_for(ByteRange range, Device& device) const;

  Residency& residency() { return residency_; }
  MappingTable& mappings() { return mappings_; }

 private:
  struct DeviceCopy {
    std::atomic<DeviceAddress> address = 0;
    Block block;
  };

  /// The copy that gets the initial contents.
  Location first_location() const;
  HostMemory make_host_memory() const;
  bool can_be_unified() const;
  std::vector<Location> locations() const;
  void note_kernels_at(std::uint64_t address);
  Device* any_device_copy() const;
  void allocate(Device& device, DeviceCopy& copy);

  Context& context_;
  ContextMemory& memory_;
  const AllocMode mode_;
  const std::uint64_t size_;
  const std::shared_ptr<Allocation> allocation_;
  const HostMemory host_memory_;
  std::byte* const host_copy_;
  const bool is_unified_ = false;
  Residency residency_;
  MappingTable mappings_;

  std::mutex mutex_;
  /// In the order of the context's devices.
  std::vector<DeviceCopy> device_copies_;
  /// Set once the application may know host addresses that the streams write (see note_kernels_at).
  std::optional<HostHazards::Write> written_by_streams_;
};

}  // namespace clutch
