#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include "device/context.h"
#include "mem/pool.h"

namespace clutch {

/// A context's pools: `context.part<ContextMemory>()`. Any thread may use it. A Block from it must
/// not outlive the context.
class ContextMemory {
 public:
  explicit ContextMemory(Context& context);

  /// If the device is full, it waits for the commands in flight, whose end may free buffers.
  Block allocate_device(Device& device, std::uint64_t size);
  /// Host memory that the device's streams can reach.
  Block allocate_pinned(Device& device, std::uint64_t size);

  /// The scheduler says here how to wait for the commands in flight.
  void on_shortage(std::function<void()> drain);

 private:
  struct Pools {
    explicit Pools(Device& owner)
        : device(owner, Pool::Kind::device), pinned(owner, Pool::Kind::pinned) {}
    Pool device;
    Pool pinned;
  };

  Context& context_;
  /// In the order of the context's devices.
  std::deque<Pools> pools_;
  std::mutex mutex_;
  std::function<void()> drain_;
};

}  // namespace clutch
