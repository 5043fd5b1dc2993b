#include "queue/timeline.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "queue/queue.h"

namespace clutch {
namespace {

constexpr std::uint64_t commands_per_poll = 128;
constexpr std::uint64_t fresh_nanoseconds = 3000;

}  // namespace

Timeline::Timeline(Queue& queue)
    : queue_(queue), stream_(queue.device().streams().take()), batch_(queue.device()) {}

StreamHandle Timeline::stream() {
  flush();
  return stream_.get();
}

void Timeline::launch(const PlainLaunch& launch, bool observed) {
  if (batch_.size() == 0) first_held_ = issued_;
  batch_.add(stream_.get(), launch);
  if (batch_.size() == 0) {
    if (observed) mark_held(issued_);
    return;
  }
  holds_observed_ |= observed;
  if (batch_.full()) flush();
}

bool Timeline::is_awaited(std::uint64_t serial) const {
  return serial > retired_serial() && in_flight_[serial - retired_serial() - 1]->is_awaited();
}

/// The stream has just been given that launch.
void Timeline::mark_held(std::uint64_t serial) {
  marks_.push_back({serial, queue_.device().fences().record(stream_.get())});
}

void Timeline::flush() {
  if (batch_.size() == 0) return;
  const std::uint64_t last = first_held_ + batch_.size() - 1;
  const bool observed = std::exchange(holds_observed_, false);
  bool awaited = false;
  for (std::uint64_t serial = first_held_; observed && !awaited && serial < last; ++serial) {
    awaited = is_awaited(serial);
  }
  try {
    batch_.flush(stream_.get(), awaited, [this, last](std::size_t index) {
      const std::uint64_t serial = first_held_ + index;
      if (serial < last && is_awaited(serial)) mark_held(serial);
    });
    if (observed) mark_held(last);
  } catch (...) {
    // The command that is being issued behind them goes too.
    lost_code_ = report_exception("launching kernels");
    if (last_lost_ <= retired_serial()) first_lost_ = first_held_;
    last_lost_ = issued_;
  }
}

bool Timeline::take_poll_turn() {
  if (issued_ - polled_at_ < commands_per_poll || batch_.size() > 0) return false;
  polled_at_ = issued_;
  return true;
}

std::uint64_t Timeline::push(Event& command, bool concludes) {
  in_flight_.emplace_back(command);
  ++issued_;
  if (concludes) concluding_.push_back(issued_);
  return issued_;
}

void Timeline::add_timed_mark(Ref<Fence> fence) {
  marks_.push_back({issued_, std::move(fence)});
  timed_serial_ = issued_;
  timed_at_ = host_nanoseconds();
}

Ref<Fence> Timeline::fresh_timed_mark() const {
  const bool fresh = timed_serial_ + 1 == issued_ && !marks_.empty() &&
                     host_nanoseconds() - timed_at_ < fresh_nanoseconds;
  return fresh ? marks_.back().fence : nullptr;
}

const Timeline::Mark& Timeline::mark_for(std::uint64_t serial, FenceUse use) {
  if (marks_.empty() || marks_.back().serial < serial) flush();
  const auto mark = std::ranges::lower_bound(marks_, serial, {}, &Mark::serial);
  if (mark != marks_.end()) return *mark;
  return marks_.emplace_back(Mark{issued_, queue_.device().fences().record(stream_.get(), use)});
}

std::uint64_t Timeline::poll() const {
  const auto reached = [](const Mark& mark) { return mark.fence->reached(); };
  if (marks_.empty() || !reached(marks_.front())) return retired_serial();
  const auto ahead = std::partition_point(std::next(marks_.begin()), marks_.end(), reached);
  return std::prev(ahead)->serial;
}

Ref<Event> Timeline::retire_oldest() {
  Ref<Event> command = std::move(in_flight_.front());
  in_flight_.pop_front();
  const std::uint64_t serial = retired_serial();
  while (!marks_.empty() && marks_.front().serial <= serial) marks_.pop_front();
  if (concludes_through(serial)) concluding_.pop_front();
  return command;
}

}  // namespace clutch
