#pragma once

#include <set>
#include <vector>

#include "base/mutex.h"
#include "base/threads.h"
#include "mem/buffer.h"

namespace clutch {

class Queue;

/// What the queues of a context share, and what is done to all of them:
/// `context.part<ContextQueues>()`. Any thread may use it, and its lock is a leaf.
class ContextQueues {
 public:
  explicit ContextQueues(Context& context);

  /// For a queue's constructor and destructor.
  void add(Queue& queue);
  void remove(Queue& queue);

  /// Runs the events' callbacks, in order.
  JobQueue& callbacks() { return callbacks_; }
  /// Runs the host's transfers that no thread is waiting for. Four of them fill the bus.
  JobQueue& host_work() { return host_work_; }

  /// The application has released a buffer that commands may still hold.
  void abandon(Buffer& buffer);
  /// Waits for the commands enqueued so far that may touch the allocation.
  void wait_for_users(const Allocation& allocation);

 private:
  std::vector<Ref<Queue>> busy_queues();
  void drain();

  Mutex mutex_;
  std::set<Queue*> queues_ CLUTCH_GUARDED_BY(mutex_);
  JobQueue host_work_{4};
  JobQueue callbacks_{1};
};

}  // namespace clutch
