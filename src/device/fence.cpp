#include "device/fence.h"

#include <algorithm>
#include <memory>
#include <new>
#include <tuple>

#include "base/error.h"
#include "base/host.h"

namespace clutch {
namespace {

/// Waking from a driver's sleep costs tens of microseconds, which is little beside this. The CPU
/// device gets no spin: it needs the core.
constexpr std::uint64_t gpu_spin_nanoseconds = 1'000'000;

/// A slow bus, for the time that a transfer may take.
constexpr std::uint64_t bytes_per_nanosecond = 8;
constexpr std::uint64_t longest_transfer_spin = 50'000'000;
/// For this long only the signal is watched. After a fault it never comes, and the driver says so.
constexpr std::uint64_t signal_spin_nanoseconds = 50'000;

}  // namespace

Fence::Fence(FencePool& pool, StreamHandle stream, FenceUse use)
    : pool_(pool), timed_(use == FenceUse::timing), handle_(pool.take(timed_)) {
  try {
    if (use == FenceUse::wait) pool_.add_signal(stream, *this);
    pool_.driver_.record(stream, handle_);
  } catch (...) {
    pool_.give_back(handle_, timed_);
    throw;
  }
}

Fence::~Fence() { pool_.give_back(handle_, timed_); }

bool Fence::signalled() const {
  return signal_ && std::atomic_ref(*signal_).load(std::memory_order_acquire) == signal_value_;
}

bool Fence::reached() const { return signalled() || pool_.driver_.reached(handle_); }

void Fence::wait(std::uint64_t bus_bytes) const {
  if (signal_) {
    const std::uint64_t deadline = host_nanoseconds() + signal_spin_nanoseconds;
    while (!signalled() && host_nanoseconds() < deadline) {
    }
  }
  const std::uint64_t spin =
      gpu_spin_nanoseconds + std::min(bus_bytes / bytes_per_nanosecond, longest_transfer_spin);
  const bool spins = pool_.driver_.properties().is_gpu();
  if (!spins || !reached_within(spin)) pool_.driver_.sleep_until(handle_);
}

bool Fence::reached_within(std::uint64_t nanoseconds) const {
  const std::uint64_t deadline = host_nanoseconds() + nanoseconds;
  while (!reached()) {
    if (host_nanoseconds() > deadline) return false;
  }
  return true;
}

void FencePool::prepare_signals() {
  if (!driver_.properties().streams_signal_host || signals_.load()) return;
  // Not the driver's own pinned memory, which goes when it shuts down at exit.
  auto page = std::make_unique<SignalPage>();
  if (!driver_.pin(page.get(), sizeof *page)) return;
  SignalPage* none = nullptr;
  if (driver_.can_use_memory(reinterpret_cast<DeviceAddress>(page.get()), sizeof *page) &&
      signals_.compare_exchange_strong(none, page.get())) {
    std::ignore = page.release();
  } else {
    driver_.unpin(page.get());
  }
}

void FencePool::add_signal(StreamHandle stream, Fence& fence) {
  SignalPage* page = signals_.load();
  if (!page) return;
  const std::uint32_t value = ++last_signal_;
  std::uint32_t* word = &page->words[value % page->words.size()];
  if (std::atomic_ref(*word).load() == value || !driver_.signal(stream, word, value)) return;
  fence.signal_ = word;
  fence.signal_value_ = value;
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
