#include "device/fence.h"

#include <algorithm>
#include <new>
#include <utility>

#include "base/error.h"
#include "base/host.h"
#include "base/nap.h"
#include "base/spin.h"

namespace clutch {
namespace {

/// How long a wait spins on a GPU. Waking from a driver's sleep costs tens of microseconds, which
/// is little beside this. Waits on the CPU device never spin, because that device needs the core.
constexpr std::uint64_t gpu_spin_nanoseconds = 1'000'000;

/// The speed of a slow bus, for estimating how long a transfer may take.
constexpr std::uint64_t bytes_per_nanosecond = 8;
constexpr std::uint64_t longest_transfer_spin = 50'000'000;
/// After a fault the signal never comes, so a wait queries the driver too: at this interval while
/// it spins, and after this many naps.
constexpr std::uint64_t nanoseconds_per_question = 100'000;
constexpr unsigned naps_per_question = 8;
/// This stride puts consecutive signals in different cache lines.
constexpr std::uint32_t signal_stride = 17;

}  // namespace

Fence::Fence(FencePool& pool, StreamHandle stream, FenceUse use)
    : pool_(pool),
      timed_(use == FenceUse::timing),
      resets_(pool.driver_.resets()),
      handle_(pool.take(timed_)) {
  try {
    if (use == FenceUse::wait) pool_.add_signal(stream, *this);
    if (signal_) {
      unanchored_ = stream;
    } else {
      pool_.driver_.record(stream, handle_);
    }
  } catch (...) {
    pool_.give_back(*this);
    throw;
  }
}

Fence::~Fence() { pool_.give_back(*this); }

FenceHandle Fence::handle() const {
  require(resets_ == pool_.driver_.resets(), CL_OUT_OF_RESOURCES,
          "the work was lost in a reset of the device");
  anchor();
  return handle_;
}

bool Fence::signalled() const {
  if (was_signalled_.load(std::memory_order_acquire)) return true;
  if (!signal_ || std::atomic_ref(*signal_).load(std::memory_order_acquire) != signal_value_) {
    return false;
  }
  was_signalled_.store(true, std::memory_order_release);
  return true;
}

void Fence::anchor() const {
  if (!signal_ || signalled()) return;
  const Lock lock(anchoring_);
  if (const auto stream = std::exchange(unanchored_, {})) pool_.driver_.record(*stream, handle_);
}

bool Fence::reached() const {
  if (signalled()) return true;
  if (sleepers_ != 0) return false;
  // Check the signal again, because handle() leaves the event unrecorded if the signal comes first.
  FenceHandle event = handle();
  return signalled() || pool_.driver_.reached(event);
}

void Fence::wait(std::uint64_t bus_bytes) const {
  const std::uint64_t spin =
      gpu_spin_nanoseconds + std::min(bus_bytes / bytes_per_nanosecond, longest_transfer_spin);
  const bool spins = pool_.driver_.properties().is_gpu();
  if (spins && reached_within(spin)) return;
  if (signal_) {
    unsigned naps = 0;
    return nap_until([&] { return ++naps % naps_per_question == 0 ? reached() : signalled(); });
  }
  ++sleepers_;
  const std::unique_ptr<const Fence, void (*)(const Fence*)> wakes(
      this, [](const Fence* self) { --self->sleepers_; });
  pool_.driver_.sleep_until(handle());
}

bool Fence::reached_within(std::uint64_t nanoseconds) const {
  const std::uint64_t between_questions = signal_ ? nanoseconds_per_question : 0;
  const std::uint64_t start = host_nanoseconds();
  for (std::uint64_t now = start, asked_at = start; !signalled(); now = host_nanoseconds()) {
    if (now - asked_at >= between_questions) {
      if (reached()) return true;
      asked_at = now;
    }
    if (now - start > nanoseconds) return false;
    pause_in_spin();
  }
  return true;
}

void FencePool::prepare_signals() {
  PageState state = PageState::pageable;
  if (!driver_.properties().streams_signal_host ||
      !page_state_.compare_exchange_strong(state, PageState::being_pinned)) {
    return;
  }
  const std::uint64_t size = std::min<std::uint64_t>(page_size(), sizeof *page_);
  bool is_pinned = false;
  try {
    is_pinned = driver_.pin(page_.get(), size);
    if (is_pinned && driver_.can_use_memory(reinterpret_cast<DeviceAddress>(page_.get()), size)) {
      state = PageState::pinned;
    }
  } catch (const Error&) {
    report_exception("pinning the page for signals");
  }
  if (is_pinned && state != PageState::pinned) driver_.unpin(page_.get());
  page_state_ = state;
}

void FencePool::add_signal(StreamHandle stream, Fence& fence) {
  if (page_state_ != PageState::pinned) return;
  const std::uint32_t value = ++last_signal_;
  std::uint32_t* word = &page_->words[std::size_t{value} * signal_stride % page_->words.size()];
  if (std::atomic_ref(*word).load() == value || !driver_.signal(stream, word, value)) return;
  fence.signal_ = word;
  fence.signal_value_ = value;
}

FenceHandle FencePool::take(bool timed) {
  {
    const Lock lock(mutex_);
    std::vector<FenceHandle>& idle = idle_[timed ? 1 : 0];
    if (!idle.empty()) {
      FenceHandle handle = idle.back();
      idle.pop_back();
      return handle;
    }
  }
  return driver_.create_fence(timed);
}

void FencePool::give_back(const Fence& fence) noexcept {
  try {
    const Lock lock(mutex_);
    if (fence.resets_ == driver_.resets()) idle_[fence.timed_ ? 1 : 0].push_back(fence.handle_);
  } catch (const std::bad_alloc&) {
    driver_.destroy_fence(fence.handle_);
  }
}

void FencePool::clear() noexcept {
  decltype(idle_) idle;
  {
    const Lock lock(mutex_);
    idle.swap(idle_);
  }
  for (const std::vector<FenceHandle>& handles : idle) {
    for (FenceHandle handle : handles) driver_.destroy_fence(handle);
  }
  if (page_state_.exchange(PageState::pageable) == PageState::pinned) driver_.unpin(page_.get());
}

}  // namespace clutch
