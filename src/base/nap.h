#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace clutch {

/// Sleeps until a condition holds that nothing announces. The naps grow with the wait, so that it
/// ends a small share late, and a long one wakes rarely.
void nap_until(auto condition) {
  using namespace std::chrono_literals;
  for (std::chrono::nanoseconds nap = 30us; !condition(); nap += nap / 32) {
    nap = std::min<std::chrono::nanoseconds>(nap, 2ms);
    std::this_thread::sleep_for(nap);
  }
}

}  // namespace clutch
