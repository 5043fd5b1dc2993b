#pragma once

#include <array>
#include <cstdint>

#include "base/mutex.h"

namespace clutch {

/// Learns how many threads should stage transfers of one size and direction. On some hosts a few
/// threads fill the bus, and more only slow them down. On others each thread copies so slowly that
/// twice as many are needed. Any thread may use it.
class CrewSize {
 public:
  /// Whether the next transfer should have the larger crew.
  bool takes_more() {
    const Lock lock(mutex_);
    const std::uint64_t turn = turns_++;
    // Try each crew size twice at first, because the first try also pins memory and starts threads.
    if (turn < 4) return turn % 2 == 1;
    const bool more_are_faster = speeds_[1] > clear_gain * speeds_[0];
    return turn % turns_per_retrial == 0 ? !more_are_faster : more_are_faster;
  }

  void note(bool took_more, double speed) {
    const Lock lock(mutex_);
    // Noise can only slow a transfer down, so a slow result counts for little.
    double& known = speeds_[took_more ? 1 : 0];
    known = speed > known ? speed : known + (speed - known) / 8;
  }

 private:
  static constexpr double clear_gain = 1.05;
  static constexpr std::uint64_t turns_per_retrial = 16;

  Mutex mutex_;
  std::uint64_t turns_ CLUTCH_GUARDED_BY(mutex_) = 0;
  std::array<double, 2> speeds_ CLUTCH_GUARDED_BY(mutex_){};
};

}  // namespace clutch
