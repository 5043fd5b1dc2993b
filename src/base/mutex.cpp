#include "base/mutex.h"

#include <cstdint>

#include "base/host.h"
#include "base/spin.h"

namespace clutch {
namespace {

/// Long enough for the owner to make a few driver calls, which take less time than a sleep costs.
constexpr std::uint64_t spin_nanoseconds = 20'000;

}  // namespace

void Mutex::contend() {
  const std::uint64_t deadline = host_nanoseconds() + spin_nanoseconds;
  while (host_nanoseconds() < deadline) {
    if (!is_held_.load(std::memory_order_relaxed) && mutex_.try_lock()) return;
    pause_in_spin();
  }
  mutex_.lock();
}

template <class Wait>
void Mutex::released_for(Wait wait) {
  is_held_.store(false, std::memory_order_relaxed);
  std::unique_lock lock(mutex_, std::adopt_lock);
  wait(lock);
  lock.release();
  is_held_.store(true, std::memory_order_relaxed);
}

void Mutex::wait(std::condition_variable& condition) {
  released_for([&](auto& lock) { condition.wait(lock); });
}

void Mutex::wait_for(std::condition_variable& condition, std::chrono::nanoseconds most) {
  released_for([&](auto& lock) { condition.wait_for(lock, most); });
}

}  // namespace clutch
