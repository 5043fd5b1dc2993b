#include "mem/context_memory.h"

#include <utility>

#include "base/error.h"

namespace clutch {

ContextMemory::ContextMemory(Context& context) : context_(context) {
  for (Device* device : context.devices()) pools_.emplace_back(*device);
}

Block ContextMemory::allocate_device(Device& device, std::uint64_t size) {
  Pool& pool = pools_[context_.index_of(device)].device;
  try {
    return pool.allocate(size);
  } catch (const Error& error) {
    std::unique_lock lock(mutex_);
    if (error.code() != CL_MEM_OBJECT_ALLOCATION_FAILURE || !drain_) throw;
    const std::function<void()> drain = drain_;
    lock.unlock();
    drain();
  }
  return pool.allocate(size);
}

Block ContextMemory::allocate_pinned(Device& device, std::uint64_t size) {
  return pools_[context_.index_of(device)].pinned.allocate(size);
}

void ContextMemory::on_shortage(std::function<void()> drain) {
  const std::lock_guard lock(mutex_);
  drain_ = std::move(drain);
}

}  // namespace clutch
