#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "base/align.h"

/// The one pool of threads, which runs all that Clutch does in the background: waits, callbacks,
/// staged transfers and the CPU device's kernels. Any thread may call these functions.
///
/// Threads are created on demand, block asynchronous signals, and end after a few idle seconds. A
/// job starts with the default floating-point modes. An exception from a job is logged, and a job
/// that ends its thread harms no other job.
namespace clutch {

using Job = std::function<void()>;

/// The stack size that every job can count on. It takes only address space until it is touched.
constexpr std::uint64_t job_stack_size = 72 * mebibyte;

/// What becomes of a job when the system refuses a thread.
enum class WithNoThread : std::uint8_t {
  wait,  ///< The job waits until a thread finishes another job, or a later call starts one.
  fail,  ///< The job is dropped, and the call throws.
};

/// Starts `job` at once on a thread of its own from the pool, so the job may block.
void run_in_background(Job job, WithNoThread policy = WithNoThread::wait);

/// Runs jobs on the pool in the order given, a limited number at a time. Any thread may post a job.
/// Posted jobs still run after the JobQueue is destroyed, and a job may destroy it.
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
