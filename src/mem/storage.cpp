#include "mem/storage.h"

#include <algorithm>
#include <utility>

#include "base/align.h"
#include "base/error.h"
#include "base/settings.h"
#include "mem/buffer.h"
#include "mem/marks.h"
#include "mem/staging.h"

namespace clutch {
namespace {

/// A range that was rounded up to whole work-groups is assumed to stay within an array whose size
/// is a multiple of this.
constexpr std::uint64_t round_size = 4 * kibibyte;

}  // namespace

Storage::Storage(Context& context, AllocMode mode, std::uint64_t size, void* host_ptr)
    : context_(context),
      memory_(context.part<ContextMemory>()),
      mode_(mode),
      size_(size),
      host_memory_(make_host_memory()),
      host_copy_(mode == AllocMode::use_host_ptr ? static_cast<std::byte*>(host_ptr)
                                                 : host_memory_.data()),
      is_unified_(can_be_unified()),
      residency_(locations()),
      device_copies_(context.devices().size()) {
  // on_host_only has no fallback, because the application may watch the memory while kernels write
  // it.
  require(is_unified_ || mode != AllocMode::on_host_only, CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "there are no {} bytes of pinned memory that all the context's devices can reach", size);
  if (is_unified_) note_kernels_at(address_of(host_copy_));
  if (mode == AllocMode::use_host_ptr) {
    residency_.written(on_host, {0, size});
  } else if (host_ptr) {
    copy_in({0}, {address_of(host_ptr)}, {size});
  } else if (settings().is_checking) {
    Location first = first_location();
    mark_as_unset(memory_, {first, {address_on(first)}}, size);
    residency_.written(first, {0, size});
  }
}

Storage::Storage(Context& context, AllocMode mode, std::shared_ptr<Allocation> allocation,
                 ByteRange bytes)
    : context_(context),
      memory_(context.part<ContextMemory>()),
      mode_(mode),
      size_(bytes.size()),
      allocation_(std::move(allocation)),
      host_copy_(host_pointer(bytes.begin)),
      residency_({&on_host, 1}) {}

void Storage::copy_in(Layout stored, Layout host, Extent extent) {
  Location first = first_location();
  copy_and_wait(memory_, {{first, stored.shifted(address_on(first))}, {on_host, host}, extent});
  residency_.written(first, {0, size_});
}

Location Storage::first_location() const {
  return host_copy_ ? on_host : context_.devices().front();
}

HostMemory Storage::make_host_memory() const {
  if (mode_ == AllocMode::alloc_host_ptr || mode_ == AllocMode::on_host_only) {
    return HostMemory::pinned(memory_, pinning_device(context_), size_);
  }
  // With several devices, keep the contents on the host until it is known which device needs them.
  const bool keeps_contents = mode_ == AllocMode::copy_in && context_.devices().size() > 1;
  return keeps_contents ? HostMemory::pageable(size_) : HostMemory();
}

/// Whether every device can work in the host copy. A GPU reaches only memory that Clutch has
/// pinned, and Clutch never pins the application's memory.
bool Storage::can_be_unified() const {
  if (!host_copy_ || address_of(host_copy_) % Buffer::alignment != 0) return false;
  // Kernels whose range was rounded up write past a buffer's end. A pool's block has room for that,
  // but the application's array has only if its size is round.
  const bool is_round_array = mode_ == AllocMode::use_host_ptr && size_ % round_size == 0;
  if (!host_memory_.is_pinned() && !is_round_array) return false;
  return std::ranges::all_of(context_.devices(), [&](const Device* device) {
    const DeviceProperties& facts = device->properties();
    if (mode_ == AllocMode::on_host_only) {
      return facts.streams_reach_pageable ||
             device->driver().is_peer(pinning_device(context_).driver());
    }
    return facts.works_in_host_memory && (facts.streams_reach_pageable || host_memory_.is_pinned());
  });
}

/// Records that kernels write host-visible memory at this address. The application may pass such an
/// address as a transfer's source, which must then be read in the stream's order.
void Storage::note_kernels_at(std::uint64_t address) {
  const std::lock_guard lock(mutex_);
  if (written_by_streams_) return;
  written_by_streams_.emplace(memory_.hazards(), HostHazards::Writer::stream,
                              ByteRange{0, size_}.shifted(address));
}

bool Storage::maps_in_place() const {
  if (allocation_)
    return mirror() ||
           (mode_ == AllocMode::use_host_ptr && allocation_->kind() != MemoryKind::device);
  if (is_unified_ || (mode_ != AllocMode::classic && mode_ != AllocMode::copy_in)) return true;
  return residency_.has_one_copy() && context_.devices().front()->properties().host_reaches_memory;
}

std::uint64_t Storage::address_for_maps() {
  if (host_copy_) return address_of(host_copy_);
  const std::uint64_t address = address_on(context_.devices().front());
  note_kernels_at(address);
  return address;
}

Place Storage::place_for(Device& device, Layout layout) {
  if (allocation_) return allocation_->place_for(device, layout.shifted(address_of(host_copy_)));
  // Have the host do the copy, because a GPU's driver blocks its caller for a copy with host memory
  // at both ends.
  const bool is_for_host = is_unified_ && !device.properties().streams_reach_pageable;
  return {is_for_host ? on_host : &device, layout.shifted(address_on(device))};
}

std::vector<Location> Storage::locations() const {
  if (is_unified_) return {on_host};
  std::vector<Location> all(context_.devices().begin(), context_.devices().end());
  if (host_copy_) all.insert(all.begin(), on_host);
  return all;
}

std::uint64_t Storage::address_on(Location location) {
  if (location == on_host || is_unified_) return address_of(host_copy_);
  if (allocation_) {
    require(allocation_->serves(*location), CL_INVALID_OPERATION,
            "the memory at {:#x} belongs to {}, and this {} cannot reach it",
            address_of(host_copy_), allocation_->home().properties().name,
            location->properties().name);
    return address_of(host_copy_);
  }
  DeviceCopy& copy = device_copies_[context_.index_of(*location)];
  if (copy.address.load(std::memory_order_acquire) == 0) allocate(*location, copy);
  return copy.address.load(std::memory_order_acquire);
}

std::uint64_t Storage::allocated_address_on(Location location) const {
  if (location == on_host || allocation_ || is_unified_) return address_of(host_copy_);
  return device_copies_[context_.index_of(*location)].address.load(std::memory_order_acquire);
}

Device* Storage::any_device_copy() const {
  for (Device* device : context_.devices()) {
    if (allocated_address_on(device) != 0) return device;
  }
  return nullptr;
}

Location Storage::source_for(ByteRange range, Device& device) const {
  // With no copy on any device, the host has all the bytes that there are.
  return residency_.source_for(range, allocated_address_on(&device) ? &device : any_device_copy());
}

void Storage::allocate(Device& device, DeviceCopy& copy) {
  // Allocate outside the lock. If memory is short this waits for commands, which may call here too.
  Block block = memory_.allocate_device(device, size_);
  const std::lock_guard lock(mutex_);
  if (copy.block) return;
  copy.block = std::move(block);
  copy.address.store(copy.block.address(), std::memory_order_release);
}

}  // namespace clutch
