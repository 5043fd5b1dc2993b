#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "base/align.h"

/// The one pool of threads, which runs all that Clutch does in the background: waits, callbacks,
/// staged transfers and the CPU device's kernels. Any thread may call these.
///
/// Threads are made on need, take no signals, and end after a few idle seconds. A job starts with
/// the default floating-point modes. An exception from a job is logged, and a job that ends its
/// thread harms no other.
namespace clutch {

using Job = std::function<void()>;

/// The stack that every job can count on. It is address space only, until it is touched.
constexpr std::uint64_t job_stack_size = 72 * mebibyte;

/// What becomes of a job when the system refuses a thread.
enum class WithNoThread : std::uint8_t {
  wait,  ///< The job waits for a thread that ends its own, or that a later call starts.
  fail,  ///< The job is dropped, and the call throws.
};

/// Starts `job` at once on a thread of the pool, so it may block.
void run_in_background(Job job, WithNoThread policy = WithNoThread::wait);

/// Runs jobs on the pool in the order given, a limited number at a time. Any thread may post. Jobs
/// outlive the JobQueue, and may destroy it.
class JobQueue {
 public:
  explicit JobQueue(unsigned concurrency);
  /// If this throws, the job will not run.
  void post(Job job, WithNoThread policy = WithNoThread::wait);

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace clutch
