#pragma once

#include <atomic>
#include <cstdint>
#include <set>
#include <vector>

#include "base/mutex.h"
#include "base/threads.h"
#include "mem/buffer.h"

namespace clutch {

class Queue;

/// The state that a context's queues share, and the actions that cover all of them. Get it with
/// `context.part<ContextQueues>()`. Any thread may use it, and its lock is a leaf.
class ContextQueues {
 public:
  explicit ContextQueues(Context& context);

  /// A queue's constructor and destructor call these.
  void add(Queue& queue);
  void remove(Queue& queue);

  /// Whether the application can reach the buffers' device memory through only one queue. Only then
  /// may a write's event end early, before the device has the bytes. The caller holds that queue's
  /// lock.
  bool has_sole_queue() const { return has_sole_queue_; }
  /// Call this before the application learns a buffer's address. The application may then reach the
  /// buffer without a queue, or pass the address as the host memory of a transfer.
  void expose_buffers();
  bool are_buffers_exposed() const { return is_exposed_; }

  /// Whether the context has ever had a TiledImage. If so, each new command must be checked for
  /// one.
  bool has_tiled_images() const { return has_tiled_images_.load(std::memory_order_relaxed); }
  void note_tiled_image() { has_tiled_images_ = true; }
  /// Counts the waits for external semaphores that have been enqueued.
  std::uint64_t external_waits() const { return external_waits_; }
  void note_external_wait() { ++external_waits_; }

  /// Runs the events' callbacks, in order.
  JobQueue& callbacks() { return callbacks_; }
  /// Runs Clutch's own event callbacks, which must not wait behind the application's.
  JobQueue& internal_callbacks() { return internal_callbacks_; }
  /// Runs the host transfers that no thread is waiting for. Four at a time fill the bus.
  JobQueue& host_work() { return host_work_; }

  /// Call this when the application releases a buffer that commands may still hold. It has the
  /// queues retire those commands, so that the buffer is destroyed.
  void abandon(Buffer& buffer);
  /// Waits for the commands enqueued so far that may touch the allocation.
  void wait_for_users(const Allocation& allocation);

 private:
  std::vector<Ref<Queue>> busy_queues();
  void drain();
  void find_sole_queue() CLUTCH_REQUIRES(mutex_);
  void wait_for_early_ends();

  Mutex mutex_;
  std::set<Queue*> queues_ CLUTCH_GUARDED_BY(mutex_);
  std::atomic<bool> is_exposed_ = false;
  /// The last queue that was the context's only one. Null once that queue is destroyed.
  Queue* sole_ CLUTCH_GUARDED_BY(mutex_) = nullptr;
  std::atomic<bool> has_sole_queue_ = false;
  std::atomic<bool> has_tiled_images_ = false;
  std::atomic<std::uint64_t> external_waits_ = 0;
  JobQueue host_work_{4};
  JobQueue callbacks_{1};
  JobQueue internal_callbacks_{4};
};

}  // namespace clutch
