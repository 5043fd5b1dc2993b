#include "device/fence.h"

#include <new>

#include "base/threads.h"

namespace clutch {
namespace {

/// Waking from a driver's sleep costs tens of microseconds, which is little beside this. The CPU
/// device gets no spin: it needs the core.
constexpr std::uint64_t gpu_spin_nanoseconds = 1'000'000;

}  // namespace

Fence::Fence(FencePool& pool, StreamHandle stream, bool timed)
    : pool_(pool), handle_(pool.take(timed)), timed_(timed) {
  try {
    pool_.driver_.record(stream, handle_);
  } catch (...) {
    pool_.give_back(handle_, timed_);
    throw;
  }
}

Fence::~Fence() { pool_.give_back(handle_, timed_); }

bool Fence::reached() const { return pool_.driver_.reached(handle_); }

void Fence::wait() const {
  const bool spins = pool_.driver_.properties().is_gpu();
  if (!spins || !reached_within(gpu_spin_nanoseconds)) pool_.driver_.sleep_until(handle_);
}

bool Fence::reached_within(std::uint64_t nanoseconds) const {
  const std::uint64_t deadline = host_nanoseconds() + nanoseconds;
  while (!reached()) {
    if (host_nanoseconds() > deadline) return false;
  }
  return true;
}

FenceHandle FencePool::take(bool timed) {
  const std::lock_guard lock(mutex_);
  std::vector<FenceHandle>& idle = idle_[timed ? 1 : 0];
  if (idle.empty()) return driver_.create_fence(timed);
  FenceHandle handle = idle.back();
  idle.pop_back();
  return handle;
}

void FencePool::give_back(FenceHandle handle, bool timed) noexcept {
  const std::lock_guard lock(mutex_);
  try {
    idle_[timed ? 1 : 0].push_back(handle);
  } catch (const std::bad_alloc&) {
    driver_.destroy_fence(handle);
  }
}

}  // namespace clutch
