#include "device/stream.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/host.h"

namespace clutch {
namespace {

/// The limit applies to each priority level.
constexpr std::size_t max_idle_streams = 32;

}  // namespace

Stream StreamPool::take(int level) {
  std::unique_lock lock(mutex_);
  const bool is_first = !idle_.contains(level);
  if (idle_[level].empty()) {
    lock.unlock();
    const Owner first = create(level);
    const std::vector<Owner> spares = is_first ? create_spares(level) : std::vector<Owner>();
    lock.lock();
    // Lend the streams in the order of their creation, which spreads them over the hardware's
    // queues.
    idle_[level].insert(idle_[level].begin(), spares.rbegin(), spares.rend());
    idle_[level].push_back(first);
  }
  std::vector<Owner>& idle = idle_[level];
  in_use_.push_back(std::move(idle.back()));
  idle.pop_back();
  return {in_use_.back().get(), {this, level}};
}

StreamPool::Owner StreamPool::create(int level) {
  return {driver_.create_stream_at(level),
          [this](StreamHandle stream) { driver_.destroy_stream(stream); }};
}

std::vector<StreamPool::Owner> StreamPool::create_spares(int level) {
  std::vector<Owner> spares;
  if (!driver_.properties().makes_streams_ahead) return spares;
  try {
    while (spares.size() + 1 < max_idle_streams) spares.push_back(create(level));
  } catch (const Error&) {
    report_exception("making spare streams");
  }
  return spares;
}

void StreamPool::GiveBack::operator()(StreamHandle stream) const noexcept try {
  if (!pool) return;
  const MustNotFail must_not_fail;
  Owner surplus;
  const std::lock_guard lock(pool->mutex_);
  pool->shared_.erase(stream);
  const auto lent = std::ranges::find(pool->in_use_, stream, &Owner::get);
  // A reset has destroyed any stream that is not listed.
  if (lent == pool->in_use_.end()) return;
  surplus = std::move(*lent);
  pool->in_use_.erase(lent);
  std::vector<Owner>& idle = pool->idle_[level];
  if (idle.size() < max_idle_streams) idle.push_back(std::move(surplus));
} catch (...) {
  report_exception("pooling a stream");
}

std::vector<StreamPool::Owner> StreamPool::streams_in_use() {
  if (!driver_.properties().is_gpu()) return {};
  const MustNotFail must_not_fail;
  const std::lock_guard lock(mutex_);
  return in_use_;
}

void StreamPool::note_shared(StreamHandle stream) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::find(in_use_, stream, &Owner::get) != in_use_.end()) shared_.insert(stream);
}

bool StreamPool::is_running(StreamHandle stream) {
  std::unique_lock lock(mutex_);
  if (shared_.contains(stream)) return false;
  lock.unlock();
  return driver_.is_running(stream);
}

bool StreamPool::is_idle(std::uint64_t moment_nanoseconds) noexcept try {
  std::uint64_t deadline = 0;
  for (const Owner& stream : streams_in_use()) {
    while (is_running(stream.get())) {
      const std::uint64_t now = host_nanoseconds();
      if (deadline == 0) deadline = now + moment_nanoseconds;
      if (now > deadline) return false;
    }
  }
  return true;
} catch (...) {
  // A device that has faulted or been reset runs nothing.
  return true;
}

void StreamPool::wait_for_work_in_flight() noexcept try {
  std::vector<Ref<Fence>> ends;
  const std::vector<Owner> streams = streams_in_use();
  for (const Owner& stream : streams) {
    if (is_running(stream.get())) ends.push_back(fences_.record(stream.get()));
  }
  for (const Ref<Fence>& end : ends) end->wait();
} catch (...) {
  report_exception("waiting for a device's work");
}

void StreamPool::clear() noexcept {
  std::map<int, std::vector<Owner>> idle;
  std::vector<Owner> in_use;
  const std::lock_guard lock(mutex_);
  idle.swap(idle_);
  in_use.swap(in_use_);
}

}  // namespace clutch
