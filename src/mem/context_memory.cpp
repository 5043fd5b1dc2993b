#include "mem/context_memory.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "base/callbacks.h"
#include "base/error.h"
#include "base/threads.h"

namespace clutch {
namespace {

/// The wait for other contexts is limited, because their commands may be waiting for the very
/// thread that is short of memory.
constexpr std::chrono::seconds patience_with_others(30);

struct AllContexts {
  std::mutex mutex;
  std::set<ContextMemory*> memories;
};

AllContexts& all_contexts() {
  static AllContexts& instance = *new AllContexts;
  return instance;
}

/// Counts the drains that other threads are running for one caller.
struct Drains {
  std::mutex mutex;
  std::condition_variable ended;
  std::size_t started = 0;
  std::size_t finished = 0;
};

/// Returns an empty block if memory is short.
Block try_to_allocate(Pool& pool, std::uint64_t size) try {
  return pool.allocate(size);
} catch (const Error& error) {
  if (error.code() != CL_MEM_OBJECT_ALLOCATION_FAILURE) throw;
  return {};
}

}  // namespace

ContextMemory::ContextMemory(Context& context) : context_(context) {
  for (Device* device : context.devices()) {
    for (const MemoryKind kind : memory_kinds) pools_.emplace_back(context.lease_of(*device), kind);
  }
}

ContextMemory::~ContextMemory() {
  const std::lock_guard lock(all_contexts().mutex);
  all_contexts().memories.erase(this);
}

Pool& ContextMemory::pool(const Device& device, MemoryKind kind) {
  return pools_[context_.index_of(device) * memory_kinds.size() + static_cast<std::size_t>(kind)];
}

Block ContextMemory::allocate(Device& device, MemoryKind kind, std::uint64_t size) {
  Pool& source = pool(device, kind);
  if (!may_wait_here()) return source.allocate(size);
  if (Block block = try_to_allocate(source, size)) return block;
  drain();
  if (Block block = try_to_allocate(source, size)) return block;
  drain_others(device);
  return source.allocate(size);
}

void ContextMemory::drain() {
  std::unique_lock lock(mutex_);
  const std::function<void()> wait_for_commands = drain_;
  lock.unlock();
  if (wait_for_commands) wait_for_commands();
}

/// Waits for other contexts' commands on the device. Background threads do the waiting, so that
/// this thread takes none of those contexts' locks.
void ContextMemory::drain_others(const Device& device) {
  std::vector<std::pair<Ref<Context>, ContextMemory*>> others;
  {
    const std::lock_guard lock(all_contexts().mutex);
    others.reserve(all_contexts().memories.size());
    for (ContextMemory* memory : all_contexts().memories) {
      if (memory != this) others.emplace_back(Ref<Context>::if_alive(memory->context_), memory);
    }
  }
  const auto drains = std::make_shared<Drains>();
  for (auto& [context, memory] : others) {
    if (!context || !context->has(device)) continue;
    run_in_background([drains, owner = std::move(context), other = memory]() mutable {
      try {
        other->drain();
      } catch (...) {
        report_exception("waiting for another context's commands");
      }
      owner = nullptr;
      const std::lock_guard lock(drains->mutex);
      ++drains->finished;
      drains->ended.notify_one();
    });
    ++drains->started;
  }
  std::unique_lock lock(drains->mutex);
  drains->ended.wait_for(lock, patience_with_others,
                         [&] { return drains->finished == drains->started; });
}

Block ContextMemory::allocate_pinned(Device& device, std::uint64_t size) {
  return pool(device, MemoryKind::pinned).allocate(size);
}

Block ContextMemory::try_to_pin(Device& device, std::uint64_t size) {
  return try_to_allocate(pool(device, MemoryKind::pinned), size);
}

void ContextMemory::require_not_freed(std::uint64_t address) {
  if (!pointers_.was_freed(address)) return;
  const auto has_it = [&](Pool& each) { return each.is_idle(address); };
  require(!pointers_.is_held(address) && std::ranges::none_of(pools_, has_it), CL_INVALID_VALUE,
          "the memory at {:#x} has been freed", address);
}

void ContextMemory::require_not_reset() const {
  for (const Device* device : context_.devices()) {
    require(!context_.lease_of(*device).was_reset(), CL_OUT_OF_RESOURCES,
            "the context's memory went with a reset of {}", device->properties().name);
  }
}

void ContextMemory::on_shortage(std::function<void()> drain) {
  const MustNotFail must_not_fail;
  const std::scoped_lock lock(all_contexts().mutex, mutex_);
  all_contexts().memories.insert(this);
  drain_ = std::move(drain);
}

}  // namespace clutch
