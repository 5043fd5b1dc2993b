#include "device/cuda/doorbell.h"

#include "base/error.h"

namespace clutch::cuda {

Doorbell::~Doorbell() {
  if (!stream_) return;
  if (fence_ && driver_.resets() == resets_) {
    try {
      driver_.finish(stream_);
    } catch (...) {
      report_exception("waiting for a stream of Clutch's own");
    }
    driver_.destroy_fence(fence_);
  }
  driver_.destroy_stream(stream_);
}

void Doorbell::ring() noexcept try {
  if (driver_.resets() != resets_) return;
  const std::lock_guard lock(mutex_);
  if (!stream_) stream_ = driver_.create_stream();
  // A fence with no time does not begin the switch, and nor does a write or wait of a word.
  if (!fence_) fence_ = driver_.create_fence(/*timed=*/true);
  driver_.record(stream_, fence_);
} catch (...) {
  report_exception("turning the GPU to CUDA");
}

}  // namespace clutch::cuda
