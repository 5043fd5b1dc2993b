#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include "device/context.h"
#include "mem/host_hazards.h"
#include "mem/pointer_table.h"
#include "mem/pool.h"

namespace clutch {

/// A context's pools and pointers. Get it with `context.part<ContextMemory>()`. Any thread may use
/// it. A Block from these pools must not outlive the context.
class ContextMemory {
 public:
  explicit ContextMemory(Context& context);
  ~ContextMemory();
  ContextMemory(const ContextMemory&) = delete;
  ContextMemory& operator=(const ContextMemory&) = delete;

  /// If the device is full, this waits for commands in flight, whose end may free buffers: first
  /// this context's commands, and then other contexts'. It never waits where may_wait_here() is
  /// false.
  Block allocate(Device& device, MemoryKind kind, std::uint64_t size);
  Block allocate_device(Device& device, std::uint64_t size) {
    return allocate(device, MemoryKind::device, size);
  }
  /// Allocates host memory that the device's streams can reach. This does not wait for commands to
  /// free any.
  Block allocate_pinned(Device& device, std::uint64_t size);
  /// Like allocate_pinned(), but returns an empty block if the driver can pin no more.
  Block try_to_pin(Device& device, std::uint64_t size);
  /// Like try_to_pin(), but only takes a block that is idle in the pool. The caller may hold a
  /// lock.
  Block reuse_pinned(Device& device, std::uint64_t size) {
    return pool(device, MemoryKind::pinned).reuse(size);
  }

  /// Fails with CL_INVALID_VALUE if the address is in a freed allocation that Clutch still holds.
  /// Memory that has left the pools passes, because it may be the application's own by now.
  void require_not_freed(std::uint64_t address);

  /// Throws if other code has reset one of the devices. A reset frees the device's pinned memory
  /// too.
  void require_not_reset() const;

  Context& context() const { return context_; }
  PointerTable& pointers() { return pointers_; }
  HostHazards& hazards() { return hazards_; }

  /// Registers the function that waits for the commands in flight when memory is short.
  void on_shortage(std::function<void()> drain);

 private:
  Pool& pool(const Device& device, MemoryKind kind);
  void drain();
  void drain_others(const Device& device);

  Context& context_;
  /// One pool of each MemoryKind for each of the context's devices, in the devices' order.
  std::deque<Pool> pools_;
  PointerTable pointers_;
  HostHazards hazards_;
  std::mutex mutex_;
  std::function<void()> drain_;
};

}  // namespace clutch
