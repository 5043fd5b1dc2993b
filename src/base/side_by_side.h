#pragma once

#include <functional>

namespace clutch {

/// Runs `share(0)` to `share(count - 1)` in parallel, with the calling thread taking part. When all
/// have ended, it throws the first exception that any of them threw.
void run_side_by_side(unsigned count, const std::function<void(unsigned)>& share);

}  // namespace clutch
