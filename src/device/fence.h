#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <vector>

#include "base/ref.h"
#include "device/driver.h"

namespace clutch {

class FencePool;

/// A place in a stream, recorded once. Any thread that holds it may wait for it. Its driver event
/// goes back to the pool with the last reference.
class Fence : public RefCounted {
 public:
  Fence(FencePool& pool, StreamHandle stream, bool timed);
  ~Fence() override;

  FenceHandle handle() const { return handle_; }

  /// These throw if the device has faulted.
  bool reached() const;
  /// Spins for at most that long.
  bool reached_within(std::uint64_t nanoseconds) const;
  /// Spins briefly, which is quickest for short work, and then sleeps.
  void wait() const;

 private:
  FencePool& pool_;
  FenceHandle handle_;
  bool timed_;
};

/// A device's idle driver events. Any thread may use it.
class FencePool {
 public:
  explicit FencePool(Driver& driver) : driver_(driver) {}

  /// Marks the end of what `stream` has been given so far.
  Ref<Fence> record(StreamHandle stream, bool timed = false) {
    return make_ref<Fence>(*this, stream, timed);
  }

 private:
  friend class Fence;

  FenceHandle take(bool timed);
  void give_back(FenceHandle handle, bool timed) noexcept;

  Driver& driver_;
  std::mutex mutex_;
  /// Untimed, then timed.
  std::array<std::vector<FenceHandle>, 2> idle_;
};

}  // namespace clutch
