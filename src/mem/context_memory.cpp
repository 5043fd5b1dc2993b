#include "mem/context_memory.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace clutch {

ContextMemory::ContextMemory(Context& context) : context_(context) {
  for (Device* device : context.devices()) {
    for (const MemoryKind kind : memory_kinds) pools_.emplace_back(*device, kind);
  }
}

Pool& ContextMemory::pool(const Device& device, MemoryKind kind) {
  return pools_[context_.index_of(device) * memory_kinds.size() + static_cast<std::size_t>(kind)];
}

Block ContextMemory::allocate(Device& device, MemoryKind kind, std::uint64_t size) {
  Pool& source = pool(device, kind);
  try {
    return source.allocate(size);
  } catch (const Error& error) {
    std::unique_lock lock(mutex_);
    if (error.code() != CL_MEM_OBJECT_ALLOCATION_FAILURE || !drain_) throw;
    const std::function<void()> drain = drain_;
    lock.unlock();
    drain();
  }
  return source.allocate(size);
}

Block ContextMemory::allocate_pinned(Device& device, std::uint64_t size) {
  return pool(device, MemoryKind::pinned).allocate(size);
}

void ContextMemory::require_not_freed(std::uint64_t address) {
  if (!pointers_.was_freed(address)) return;
  const auto has_it = [&](Pool& each) { return each.is_idle(address); };
  require(!pointers_.is_held(address) && std::ranges::none_of(pools_, has_it), CL_INVALID_VALUE,
          "the memory at {:#x} has been freed", address);
}

void ContextMemory::on_shortage(std::function<void()> drain) {
  const std::lock_guard lock(mutex_);
  drain_ = std::move(drain);
}

}  // namespace clutch
