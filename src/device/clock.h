#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "device/fence.h"
#include "device/stream.h"

namespace clutch {

/// Converts a device's fence times to the host's clock. One per device; any thread may call it.
///
/// The drivers report only the time between two fences, as a float whose step is 250 µs after an
/// hour. So times are measured from an anchor, a fence whose host time is known, and the anchor is
/// renewed before it loses precision.
class DeviceClock {
 public:
  struct Anchor {
    Ref<Fence> fence;
    std::uint64_t host_time = 0;
  };

  DeviceClock(Driver& driver, FencePool& fences, StreamPool& streams)
      : driver_(driver), fences_(fences), streams_(streams) {}

  /// Returns a recent anchor, and may wait while a new one is measured.
  Anchor anchor();
  /// Renews the anchor if a renewal is due at `now`, and is quick otherwise.
  void keep_fresh(std::uint64_t now) {
    if (now >= next_renewal_.load(std::memory_order_relaxed)) anchor();
  }
  /// Returns the current anchor without waiting. Call it when recording a timed fence, after
  /// keep_fresh().
  Anchor latest_anchor();

  /// When a timed fence was reached, in nanoseconds on the host's clock.
  std::uint64_t host_time(const Fence& fence, const Anchor& anchor_at_record);

  /// The nanoseconds between two timed fences, which were recorded in that order on one stream.
  std::uint64_t duration(const Fence& start, const Fence& end) const;

  /// Gives back the clock's stream and fences.
  void clear() noexcept;

 private:
  std::int64_t elapsed(const Fence& from, const Fence& to) const;
  Anchor measure(bool is_first);

  Driver& driver_;
  FencePool& fences_;
  StreamPool& streams_;
  std::mutex mutex_;
  Anchor anchor_;
  std::atomic<std::uint64_t> next_renewal_ = 0;
  /// One thread at a time measures a new anchor, with no lock held. Only that thread uses `stream_`
  /// and `straggler_`.
  bool is_renewing_ = false;
  std::condition_variable renewed_;
  Stream stream_;
  /// A fence that came back too late to be an anchor. It is kept because HIP forbids recording an
  /// event again while it is pending.
  Ref<Fence> straggler_;
};

}  // namespace clutch
