#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/align.h"
#include "base/mutex.h"
#include "base/ref.h"
#include "device/driver.h"

namespace clutch {

class FencePool;

enum class FenceUse : std::uint8_t {
  order,
  timing,
  /// The host is about to wait for the fence. If the driver allows, the stream writes a word of
  /// host memory, which the host sees sooner than the driver would report it. The driver's event is
  /// then recorded only if it is needed, because all of a process's threads take turns at such
  /// calls.
  wait,
};

/// A point in a stream, recorded once. Any thread that holds the fence may wait for it. Its driver
/// event goes back to the pool when the last reference is dropped.
class Fence : public RefCounted {
 public:
  Fence(FencePool& pool, StreamHandle stream, FenceUse use);
  ~Fence() override;

  /// Throws if a reset of the device has destroyed the event.
  FenceHandle handle() const;

  /// Whether the stream is known to have written the fence's word. This makes no driver call.
  bool signalled() const;
  /// Records the driver's event, if that was postponed and may still be needed. Call this before
  /// the stream gets any more work.
  void anchor() const;

  /// This and the two functions below throw if the device has faulted. reached() never blocks: it
  /// returns false while another thread is asleep on the fence.
  bool reached() const;
  /// Spins until the fence is reached, but for at most `nanoseconds`.
  bool reached_within(std::uint64_t nanoseconds) const;
  /// Spins briefly, which is quickest for short work, and then sleeps. It spins for longer if
  /// `bus_bytes` must cross the bus first, because a late wake-up would show as lost bandwidth.
  void wait(std::uint64_t bus_bytes = 0) const;

  /// The host time at which a timed fence was reached, once that has been worked out. Only the
  /// thread that is retiring the timeline's commands uses it.
  std::uint64_t host_time = 0;

 private:
  friend class FencePool;

  FencePool& pool_;
  const bool timed_;
  /// The driver's count of resets when the event was made.
  const std::uint32_t resets_;
  FenceHandle handle_;
  /// The word that the stream writes. Later fences reuse it, so any value but `signal_value_`
  /// proves nothing.
  std::uint32_t* signal_ = nullptr;
  std::uint32_t signal_value_ = 0;
  mutable std::atomic<bool> was_signalled_ = false;
  /// The stream, for as long as recording the driver's event is postponed.
  mutable std::optional<StreamHandle> unanchored_ CLUTCH_GUARDED_BY(anchoring_);
  mutable Mutex anchoring_;
  /// Counts the threads that are asleep on the fence. On HIP, a query of an event blocks for as
  /// long as another thread sleeps on it.
  mutable std::atomic<unsigned> sleepers_ = 0;
};

/// A device's idle driver events. Any thread may use it.
class FencePool {
 public:
  explicit FencePool(Driver& driver) : driver_(driver) {}

  /// Lets fences signal the host from now on. This pins memory, which can wait for the device, so
  /// call it when nothing is waiting for the caller.
  void prepare_signals();

  /// A word that the host may write and kernels may read, at the same address. It is null until
  /// signals are prepared.
  std::uint32_t* gate_word() { return page_state_ == PageState::pinned ? &page_->gate : nullptr; }

  /// Marks the end of what `stream` has been given so far.
  Ref<Fence> record(StreamHandle stream, FenceUse use = FenceUse::order) {
    const MustNotFail must_not_fail;
    return make_ref<Fence>(*this, stream, use);
  }

  /// Gives all that the pool holds back to the driver. No fence may be in use, unless the driver
  /// has been reset.
  void clear() noexcept;

 private:
  friend class Fence;

  /// The driver pins whole pages, so the words get a page to themselves at any page size.
  struct alignas(64 * kibibyte) SignalPage {
    std::array<std::uint32_t, 1023> words{};
    std::uint32_t gate = 0;
  };

  enum class PageState : std::uint8_t { pageable, being_pinned, pinned };

  FenceHandle take(bool timed);
  void give_back(const Fence& fence) noexcept;
  void add_signal(StreamHandle stream, Fence& fence);

  Driver& driver_;
  Mutex mutex_;
  /// The untimed events, and then the timed ones.
  std::array<std::vector<FenceHandle>, 2> idle_ CLUTCH_GUARDED_BY(mutex_);
  /// Clutch allocates this page itself, and keeps it for the life of the process, because the
  /// driver frees its own pinned memory at exit.
  const std::unique_ptr<SignalPage> page_ = std::make_unique_for_overwrite<SignalPage>();
  std::atomic<PageState> page_state_ = PageState::pageable;
  std::atomic<std::uint32_t> last_signal_ = 0;
};

}  // namespace clutch
