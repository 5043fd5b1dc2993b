#pragma once

#include <functional>
#include <memory>

namespace clutch {

using Job = std::function<void()>;

/// Starts `job` at once on a background thread, so it may block. Threads are made on need, take no
/// signals, and end after a few idle seconds. An exception from the job is logged. If the system
/// refuses a thread, the job waits for one that ends its own, or that a later call starts.
void run_in_background(Job job);

/// Runs jobs in the background in the order given, a limited number at a time. Any thread may post.
/// Jobs outlive the JobQueue, and may destroy it.
class JobQueue {
 public:
  explicit JobQueue(unsigned concurrency);
  void post(Job job);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace clutch
