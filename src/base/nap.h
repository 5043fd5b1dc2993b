#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace clutch {

/// Polls a condition that nothing signals, and sleeps between polls. The naps grow with the wait,
/// so that the wait ends only slightly late, and a long wait rarely wakes the thread.
void nap_until(auto condition) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  for (const Clock::time_point start = Clock::now(); !condition();) {
    std::this_thread::sleep_for(
        std::clamp<Clock::duration>((Clock::now() - start) / 32, 30us, 2ms));
  }
}

}  // namespace clutch
