#include "queue/timeline.h"

#include <algorithm>
#include <utility>

#include "queue/queue.h"

namespace clutch {

Timeline::Timeline(Queue& queue) : queue_(queue), stream_(queue.device().streams().take()) {}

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
