#include "queue/timeline.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "queue/queue.h"

namespace clutch {
namespace {

constexpr std::uint64_t commands_per_poll = 128;

}  // namespace

Timeline::Timeline(Queue& queue)
    : queue_(queue), stream_(queue.device().streams().take()), batch_(queue.device().driver()) {}

StreamHandle Timeline::stream() {
  flush();
  return stream_.get();
}

void Timeline::launch(const PlainLaunch& launch) {
  if (batch_.size() == 0) first_held_ = issued_;
  batch_.add(stream_.get(), launch);
  if (batch_.full()) flush();
}

void Timeline::flush() {
  if (batch_.size() == 0) return;
  try {
    batch_.flush(stream_.get());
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

const Timeline::Mark& Timeline::mark_for(std::uint64_t serial) {
  const auto mark = std::ranges::lower_bound(marks_, serial, {}, &Mark::serial);
  if (mark != marks_.end()) return *mark;
  add_mark(queue_.device().fences().record(stream()));
  return marks_.back();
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
