#include "queue/profile.h"

#include <algorithm>
#include <utility>

namespace clutch {

void Profile::begin_on(StreamHandle stream) {
  anchor_ = device_.clock().anchor();
  submitted = host_nanoseconds();
  start_fence_ = device_.fences().record(stream, true);
}

Ref<Fence> Profile::end_on(StreamHandle stream) {
  end_fence_ = device_.fences().record(stream, true);
  return end_fence_;
}

void Profile::begin_on_host() { submitted = started = host_nanoseconds(); }

void Profile::include(std::shared_ptr<Profile> move) {
  if (!first_move_) first_move_ = std::move(move);
}

void Profile::resolve(std::uint64_t earliest) {
  if (ended != 0) return;
  const std::uint64_t now = host_nanoseconds();
  ended = now;
  if (end_fence_) {
    // An anchor can be off by microseconds, which must not put the times out of order.
    const DeviceClock::Anchor anchor = std::exchange(anchor_, {});
    const std::uint64_t duration = device_.clock().duration(*start_fence_, *end_fence_);
    const std::uint64_t measured = device_.clock().host_time(*start_fence_, anchor);
    started = std::max({std::min(measured, now - duration), submitted, earliest});
    ended = std::min(started + duration, now);
    start_fence_ = end_fence_ = nullptr;
  }
  if (const std::shared_ptr<Profile> move = std::exchange(first_move_, nullptr)) {
    move->resolve(earliest);
    submitted = std::min(submitted, move->submitted);
    started = std::min(started, move->started);
  }
}

}  // namespace clutch
