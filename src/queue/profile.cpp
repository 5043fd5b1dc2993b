#include "queue/profile.h"

#include "base/host.h"

#include <algorithm>
#include <utility>

namespace clutch {

void Profile::begin_on(StreamHandle stream, Ref<Fence> start) {
  anchor_ = device_.clock().latest_anchor();
  submitted = host_nanoseconds();
  start_fence_ = start ? std::move(start) : device_.fences().record(stream, FenceUse::timing);
}

Ref<Fence> Profile::end_on(StreamHandle stream) {
  end_fence_ = device_.fences().record(stream, FenceUse::timing);
  return end_fence_;
}

void Profile::begin_on_host() { submitted = started = host_nanoseconds(); }

void Profile::include(std::shared_ptr<Profile> part) {
  if (!first_part_) first_part_ = std::move(part);
}

void Profile::resolve(std::uint64_t earliest) {
  const std::uint64_t now = host_nanoseconds();
  ended = now;
  if (end_fence_) {
    // An anchor can be off by microseconds, which must not put the times out of order.
    const DeviceClock::Anchor anchor = std::exchange(anchor_, {});
    const std::uint64_t duration = device_.clock().duration(*start_fence_, *end_fence_);
    const std::uint64_t measured = device_.clock().host_time(*start_fence_, anchor);
    end_fence_->host_time = measured + duration;
    started = std::max({std::min(measured, now - duration), submitted, earliest});
    ended = std::min(started + duration, now);
    start_fence_ = end_fence_ = nullptr;
  }
  if (const std::shared_ptr<Profile> part = std::exchange(first_part_, nullptr)) {
    // A part that failed has no times.
    if (part->ended == 0) return;
    queued = std::min(queued, part->queued);
    submitted = std::min(submitted, part->submitted);
    started = std::min(started, part->started);
  }
}

}  // namespace clutch
