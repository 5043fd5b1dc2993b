#include "queue/stream/timeline.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/host.h"
#include "queue/queue.h"

namespace clutch {
namespace {

constexpr std::uint64_t commands_per_poll = 128;
constexpr std::uint64_t fresh_nanoseconds = 3000;
/// A graph of one kernel costs what about 20 replays save, and 0.1 MB of the device's memory.
constexpr unsigned launches_for_graph = 32;
constexpr std::size_t remembered_kernels = 64;

}  // namespace

Timeline::Timeline(Queue& queue) : Timeline(queue, queue.device().streams().take()) {}

Timeline::Timeline(Queue& queue, Stream stream)
    : queue_(queue), stream_(std::move(stream)), batch_(queue.device()) {}

StreamHandle Timeline::stream() {
  flush();
  return stream_.get();
}

void Timeline::wait_for(const Fence& fence) {
  queue_.device().driver().wait(stream(), fence.handle());
  timed_serial_ = 0;
}

void Timeline::launch(const PlainLaunch& launch, bool observed) {
  if (batch_.size() == 0) first_held_ = issued_;
  if (!batch_.hold(launch)) {
    launch_alone(issued_, KeptLaunch(launch), observed);
    return batch_.launched();
  }
  holds_observed_ |= observed;
  if (batch_.full()) flush();
}

void Timeline::launch_alone(std::uint64_t serial, const KeptLaunch& launch, bool observed) {
  Driver& driver = queue_.device().driver();
  KernelSequence* kernel = nullptr;
  if (queue_.device().properties().graphs_launch_sooner) {
    kernel = &recognise(lone_kernels_, {&launch, 1}, remembered_kernels);
    kernel->prepare(driver, {&launch, 1}, launches_for_graph);
  }
  begin_timing(serial);
  if (!kernel || !kernel->replay(stream_.get())) driver.launch(stream_.get(), launch.grid());
  if (!end_timing(serial) && observed) add_mark(serial, FenceUse::order);
}

void Timeline::flush() {
  if (batch_.size() == 0) return;
  const std::uint64_t last = first_held_ + batch_.size() - 1;
  const bool observed = std::exchange(holds_observed_, false);
  std::size_t untimed = batch_.size();
  bool awaited = false;
  for (std::uint64_t serial = first_held_; observed && serial <= last; ++serial) {
    Event& command = at(serial);
    command.drop_unread_profile();
    if (command.profile_) untimed = std::min<std::size_t>(untimed, serial - first_held_);
    awaited |= serial < last && serial - first_held_ < untimed && command.is_awaited();
  }
  try {
    batch_.flush(stream_.get(), untimed, awaited,
                 [this](std::size_t index, const KeptLaunch& launch) {
                   launch_alone(first_held_ + index, launch, at(first_held_ + index).is_awaited());
                 });
    if (observed && (marks_.empty() || marks_.back().serial < last))
      add_mark(last, FenceUse::order);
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
  for (const Access& access : command.operation_->accesses) {
    if (access.writes && is_volume(*access.buffer))
      access.buffer->storage().writing.insert(stream_.get());
  }
  ++issued_;
  if (concludes) concluding_.push_back(issued_);
  return issued_;
}

void Timeline::begin_timing(std::uint64_t serial) {
  Profile* profile = at(serial).profile_.get();
  if (!profile) return;
  // An end that was recorded a moment ago is as good a start for the next command as another.
  const bool fresh = timed_serial_ != 0 && timed_serial_ + 1 == serial && !marks_.empty() &&
                     host_nanoseconds() - timed_at_ < fresh_nanoseconds;
  profile->begin_on(stream_.get(), fresh ? marks_.back().fence : nullptr);
}

bool Timeline::end_timing(std::uint64_t serial) {
  Profile* profile = at(serial).profile_.get();
  if (!profile) return false;
  marks_.push_back({serial, profile->end_on(stream_.get())});
  timed_serial_ = serial;
  timed_at_ = host_nanoseconds();
  return true;
}

const Timeline::Mark& Timeline::add_mark(std::uint64_t serial, FenceUse use) {
  return marks_.emplace_back(Mark{serial, queue_.device().fences().record(stream_.get(), use)});
}

const Timeline::Mark& Timeline::mark_for(std::uint64_t serial, FenceUse use) {
  if (marks_.empty() || marks_.back().serial < serial) flush();
  const auto mark = std::ranges::lower_bound(marks_, serial, {}, &Mark::serial);
  return mark != marks_.end() ? *mark : add_mark(issued_, use);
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
  for (const Access& access : command->operation_->accesses) {
    auto& writing = access.buffer->storage().writing;
    if (access.writes && !writing.empty()) writing.extract(stream_.get());
  }
  const std::uint64_t serial = retired_serial();
  while (!marks_.empty() && marks_.front().serial <= serial) marks_.pop_front();
  if (concludes_through(serial)) concluding_.pop_front();
  return command;
}

}  // namespace clutch
