#include "device/stream.h"

namespace clutch {
namespace {

constexpr std::size_t max_idle_streams = 32;

}  // namespace

Stream StreamPool::take() {
  const std::lock_guard lock(mutex_);
  idle_.reserve(max_idle_streams);
  if (idle_.empty()) return {driver_.create_stream(), {this}};
  Stream stream(idle_.back(), {this});
  idle_.pop_back();
  return stream;
}

void StreamPool::GiveBack::operator()(StreamHandle stream) const noexcept {
  if (!pool) return;
  const std::lock_guard lock(pool->mutex_);
  if (pool->idle_.size() < max_idle_streams) {
    pool->idle_.push_back(stream);
  } else {
    pool->driver_.destroy_stream(stream);
  }
}

}  // namespace clutch
