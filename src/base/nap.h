#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace clutch {

/// Sleeps until a condition holds that nothing announces. The naps grow with the wait, so that it
/// ends a small share late, and a long one wakes rarely.
void nap_until(auto condition) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  for (const Clock::time_point start = Clock::now(); !condition();) {
    std::this_thread::sleep_for(
        std::clamp<Clock::duration>((Clock::now() - start) / 32, 30us, 2ms));
  }
}

}  // namespace clutch
