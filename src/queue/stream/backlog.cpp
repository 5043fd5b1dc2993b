#include "queue/stream/backlog.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/host.h"

namespace clutch {
namespace {

/// The interval is prime, so that probes do not keep landing on the same launch of
/// a repeating cycle.
constexpr unsigned launches_per_probe = 17;
/// A device that has nothing to do reaches a fence in less than half of this time.
constexpr std::uint64_t lag_nanoseconds = 20'000;

}  // namespace

bool Backlog::sample(StreamHandle stream) noexcept try {
  if (probe_) {
    if (host_nanoseconds() - probed_at_ < lag_nanoseconds) return false;
    const Ref<Fence> probe = std::exchange(probe_, nullptr);
    votes_ = std::clamp(votes_ + (probe->reached() ? -1 : 1), 0, most_votes);
    return false;
  }
  if (++launches_since_probe_ < launches_per_probe) return false;
  launches_since_probe_ = 0;
  probe_ = fences_.record(stream);
  probed_at_ = host_nanoseconds();
  return true;
} catch (...) {
  // If the device has faulted, the launch and the timeline's own fences will show that.
  report_exception("measuring a stream's backlog");
  return false;
}

}  // namespace clutch
