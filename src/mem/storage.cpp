#include "mem/storage.h"

#include <utility>

#include "base/error.h"
#include "mem/staging.h"

namespace clutch {

Storage::Storage(Context& context, AllocMode mode, std::uint64_t size, void* host_ptr)
    : context_(context),
      memory_(context.part<ContextMemory>()),
      mode_(mode),
      size_(size),
      host_memory_(make_host_memory()),
      host_copy_(mode == AllocMode::use_host_ptr ? static_cast<std::byte*>(host_ptr)
                                                 : host_memory_.data()),
      residency_(locations()),
      device_copies_(context.devices().size()) {
  if (mode == AllocMode::use_host_ptr) {
    residency_.written(on_host, {0, size});
  } else if (host_ptr) {
    copy_in({0}, {address_of(host_ptr)}, {size});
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
  Location first = host_copy_ ? on_host : context_.devices().front();
  copy_and_wait(memory_, {{first, stored.shifted(address_on(first))}, {on_host, host}, extent});
  residency_.written(first, {0, size_});
}

HostMemory Storage::make_host_memory() const {
  if (mode_ == AllocMode::alloc_host_ptr) {
    return HostMemory::pinned(memory_, pinning_device(context_), size_);
  }
  // Among several devices, nobody knows yet which will want the contents.
  const bool keeps_contents = mode_ == AllocMode::copy_in && context_.devices().size() > 1;
  return keeps_contents ? HostMemory::pageable(size_) : HostMemory();
}

std::vector<Location> Storage::locations() const {
  std::vector<Location> all(context_.devices().begin(), context_.devices().end());
  if (host_copy_) all.insert(all.begin(), on_host);
  return all;
}

std::uint64_t Storage::address_on(Location location) {
  if (location == on_host) return address_of(host_copy_);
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
  if (location == on_host || allocation_) return address_of(host_copy_);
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
  // Not under the lock: a shortage makes this wait for commands, which may come here too.
  Block block = memory_.allocate_device(device, size_);
  const std::lock_guard lock(mutex_);
  if (copy.block) return;
  copy.block = std::move(block);
  copy.address.store(copy.block.address(), std::memory_order_release);
}

}  // namespace clutch
