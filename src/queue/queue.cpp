#include "queue/queue.h"

#include <algorithm>
#include <utility>

#include "queue/scheduler.h"

namespace clutch {
namespace {

/// A GPU has about this many hardware queues.
constexpr std::size_t max_timelines = 8;

}  // namespace

Queue::Queue(Context& context, Device& device, cl_command_queue_properties flags,
             std::vector<cl_queue_properties> properties)
    : Object(object_kind),
      context_(context),
      device_(device),
      scheduler_(context.part<Scheduler>()),
      flags_(flags),
      properties_(std::move(properties)) {
  // The first anchor is waited for, which is better done here than under the scheduler's lock.
  if (profiles()) device.clock().anchor();
  device.fences().prepare_signals();
}

Queue::Queue(Context& context, Device& device, cl_command_queue_properties flags,
             StreamHandle stream)
    : Queue(context, device, flags, std::vector<cl_queue_properties>()) {
  shares_stream_ = true;
  free_running_.emplace_back(*this, Stream(stream, {nullptr}));
}

void Queue::append(Event& command) {
  // A failure reaches the commands already behind it. Later ones start afresh.
  const auto follow = [&](Event& earlier) {
    command.depend_on(earlier, earlier.outcome_ == CL_COMPLETE);
  };
  if (in_order()) {
    command.follows_all_ = true;
    if (!unfinished_.empty()) follow(unfinished_.back());
  } else if (command.follows_all_) {
    for (const Ref<Event>& earlier : frontier()) follow(*earlier);
  } else if (barrier_) {
    follow(*barrier_);
  }
  if (command.type() == CL_COMMAND_BARRIER) barrier_ = &command;
  unfinished_.push_back(command);
}

void Queue::remove(Event& command) {
  command.unlink();
  if (barrier_ == &command) barrier_ = nullptr;
  if (unfinished_.empty()) unlink();
}

std::vector<Ref<Event>> Queue::frontier() {
  std::vector<Ref<Event>> commands;
  for (auto command = unfinished_.rbegin(); command != unfinished_.rend(); ++command) {
    commands.emplace_back(*command);
    if (command->follows_all_) break;
  }
  return commands;
}

Timeline& Queue::only_timeline() {
  return free_running_.empty() ? free_running_.emplace_back(*this) : free_running_.front();
}

Timeline& Queue::timeline_for(const Event& command) {
  if (in_order()) return only_timeline();

  // It can share a timeline at no cost if it waits for the end of that one, and for no other.
  Timeline* shared = nullptr;
  bool follows_newest = false;
  bool waits_elsewhere = false;
  for (const Event::Link& dependency : command.dependencies_) {
    Timeline* timeline = dependency.event->timeline_;
    if (!timeline) continue;
    waits_elsewhere |= &timeline->queue() != this || (shared && shared != timeline);
    follows_newest |= &timeline->newest() == dependency.event.get();
    shared = timeline;
  }
  if (follows_newest && !waits_elsewhere) return *shared;

  std::list<Timeline>& timelines = shared ? waiting_ : free_running_;
  auto chosen = std::ranges::find_if(timelines, &Timeline::idle);
  if (chosen != timelines.end()) return *chosen;
  if (timelines.size() < max_timelines) return timelines.emplace_back(*this);

  // All are busy. Those that have stood still the longest are likely to hold long work.
  chosen = std::ranges::max_element(
      timelines, {}, [](const Timeline& timeline) { return timeline.oldest().sequence_; });
  return *chosen;
}

}  // namespace clutch
