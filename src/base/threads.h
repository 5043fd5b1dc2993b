#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace clutch {

using Job = std::function<void()>;

/// The cores that this process may use, by its affinity mask and its container's quota.
unsigned usable_cores();

/// Nanoseconds on the host's monotonic clock, which is also every device's clock.
std::uint64_t host_nanoseconds();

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

/// Runs `share(0)` to `share(count - 1)` side by side, one of them on the calling thread. When all
/// have ended, it throws the first exception that any threw.
void run_side_by_side(unsigned count, const std::function<void(unsigned)>& share);

}  // namespace clutch
