#include <chrono>
#include <utility>

#include "base/error.h"
#include "base/host.h"
#include "queue/scheduler.h"

namespace clutch {
namespace {

constexpr std::chrono::milliseconds longest_quiet{100};
/// The lock is held for a few driver calls at a time, which is less than a sleep costs.
constexpr std::uint64_t lock_spin_nanoseconds = 20'000;

}  // namespace

Scheduler::Lock::Lock(Scheduler& scheduler)
    : scheduler_(scheduler), lock_(scheduler.mutex_, std::try_to_lock) {
  if (!lock_) contend();
  acquired();
}

Scheduler::Lock::~Lock() { releasing(); }

void Scheduler::Lock::contend() {
  const std::uint64_t deadline = host_nanoseconds() + lock_spin_nanoseconds;
  while (host_nanoseconds() < deadline) {
    const bool is_free = scheduler_.owner_.load(std::memory_order_relaxed) == std::thread::id();
    if (is_free && lock_.try_lock()) return;
  }
  lock_.lock();
}

void Scheduler::Lock::acquired() {
  must_not_fail_.emplace();
  scheduler_.owner_.store(std::this_thread::get_id(), std::memory_order_relaxed);
}

void Scheduler::Lock::releasing() {
  scheduler_.advance_ready();
  if (std::exchange(scheduler_.has_news_, false) && scheduler_.sleepers_ > 0) {
    scheduler_.changed_.notify_all();
  }
  scheduler_.owner_.store({}, std::memory_order_relaxed);
  must_not_fail_.reset();
}

cl_int Scheduler::Lock::released(const char* activity, const std::function<void()>& work) {
  releasing();
  lock_.unlock();
  cl_int outcome = CL_COMPLETE;
  try {
    work();
  } catch (...) {
    outcome = report_exception(activity);
  }
  lock_.lock();
  acquired();
  return outcome;
}

bool Scheduler::Lock::wait_for_change() {
  releasing();
  ++scheduler_.sleepers_;
  const std::cv_status status = scheduler_.changed_.wait_for(lock_, longest_quiet);
  --scheduler_.sleepers_;
  acquired();
  return status == std::cv_status::no_timeout;
}

}  // namespace clutch
