#pragma once

#include <functional>

namespace clutch {

/// Runs `share(0)` to `share(count - 1)` side by side, one of them on the calling thread. When all
/// have ended, it throws the first exception that any threw.
void run_side_by_side(unsigned count, const std::function<void(unsigned)>& share);

}  // namespace clutch
