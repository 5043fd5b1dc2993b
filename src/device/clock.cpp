#include "device/clock.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <exception>
#include <utility>

#include "base/error.h"
#include "base/host.h"

namespace clutch {
namespace {

constexpr std::int64_t anchor_life = 1'000'000'000;
/// A fence that takes longer than this to come back says too little about when it was reached.
constexpr std::uint64_t longest_round_trip = 200'000;
constexpr int attempts = 3;
constexpr std::int64_t retry_delay = 10'000'000;

}  // namespace

DeviceClock::Anchor DeviceClock::anchor() {
  std::unique_lock lock(mutex_);
  renewed_.wait(lock, [&] { return anchor_.fence || !is_renewing_; });
  if (is_renewing_ || (anchor_.fence && host_nanoseconds() < next_renewal_)) return anchor_;
  is_renewing_ = true;
  const bool is_first = !anchor_.fence;
  lock.unlock();
  Anchor measured;
  std::exception_ptr failure;
  try {
    measured = measure(is_first);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  is_renewing_ = false;
  renewed_.notify_all();
  if (failure) std::rethrow_exception(failure);
  next_renewal_ = host_nanoseconds() + (measured.fence ? anchor_life : retry_delay);
  if (measured.fence) std::swap(anchor_, measured);
  return anchor_;
}

DeviceClock::Anchor DeviceClock::latest_anchor() {
  const std::lock_guard lock(mutex_);
  require(bool(anchor_.fence), CL_OUT_OF_RESOURCES, "the device's clock went with a reset");
  return anchor_;
}

void DeviceClock::clear() noexcept {
  Anchor anchor;
  Stream stream;
  Ref<Fence> straggler;
  std::unique_lock lock(mutex_);
  renewed_.wait(lock, [&] { return !is_renewing_; });
  next_renewal_ = 0;
  std::swap(anchor, anchor_);
  std::swap(stream, stream_);
  std::swap(straggler, straggler_);
}

/// Measures a new anchor. The result has no fence if none came back in time.
DeviceClock::Anchor DeviceClock::measure(bool is_first) {
  Anchor best;
  if (!stream_) stream_ = streams_.take();
  std::uint64_t shortest = UINT64_MAX;
  for (int attempt = 0; attempt < attempts && (!straggler_ || straggler_->reached()); ++attempt) {
    const std::uint64_t before = host_nanoseconds();
    const Ref<Fence> fence = fences_.record(stream_.get(), FenceUse::timing);
    // A GPU's streams share hardware queues, so even this idle one can be stuck behind a kernel.
    // An old anchor is better than waiting for that.
    if ((is_first && !best.fence) || !driver_.properties().is_gpu()) {
      fence->wait();
    } else if (!fence->reached_within(longest_round_trip)) {
      straggler_ = fence;
      break;
    }
    const std::uint64_t round_trip = host_nanoseconds() - before;
    if (round_trip < shortest) {
      shortest = round_trip;
      best = {fence, before + round_trip / 2};
    }
  }
  return best;
}

std::uint64_t DeviceClock::host_time(const Fence& fence, const Anchor& anchor_at_record) {
  // Use the fence's known time, as each query costs the driver a microsecond. But do not trust it
  // far from the anchor, where the clocks have drifted apart.
  if (fence.host_time != 0 && fence.host_time < anchor_at_record.host_time + 2 * anchor_life) {
    return fence.host_time;
  }
  const std::int64_t since_record = elapsed(*anchor_at_record.fence, fence);
  if (since_record > 2 * anchor_life) {
    // The fence waited long in its stream, so the newest anchor may be nearer.
    const Anchor newest = anchor();
    const std::int64_t since_newest = elapsed(*newest.fence, fence);
    if (std::abs(since_newest) < since_record) return newest.host_time + since_newest;
  }
  return anchor_at_record.host_time + since_record;
}

std::uint64_t DeviceClock::duration(const Fence& start, const Fence& end) const {
  return std::max<std::int64_t>(elapsed(start, end), 0);
}

std::int64_t DeviceClock::elapsed(const Fence& from, const Fence& to) const {
  return std::llround(1e6 * driver_.elapsed_milliseconds(from.handle(), to.handle()));
}

}  // namespace clutch
