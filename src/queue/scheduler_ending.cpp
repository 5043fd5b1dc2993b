// The half of Scheduler that takes commands from a stream or a host thread to their end.

#include <algorithm>
#include <utility>

#include "base/invariant.h"
#include "queue/completion.h"
#include "queue/context_queues.h"
#include "queue/queue.h"
#include "queue/scheduler.h"

namespace clutch {
namespace {

using Stage = Command::Stage;

/// The most commands to retire in one group. A larger group would delay the end of the first.
constexpr std::size_t largest_retirement = 256;

/// Returns the first dependency that the command is still waiting for. It skips those that have
/// ended, as they are about to wake the command.
Event* first_unmet(Command& command) {
  for (; command.first_unmet < command.dependencies.size(); ++command.first_unmet) {
    const Command::Dependency& dependency = command.dependencies[command.first_unmet];
    if (dependency.is_unmet && !dependency.event->has_ended()) return dependency.event.get();
  }
  return nullptr;
}

}  // namespace

void Scheduler::claim(Command& command) {
  CLUTCH_INVARIANT(command.stage == Stage::ready_for_host);
  command.stage = Stage::running_on_host;
  command.runner = std::this_thread::get_id();
  if (command.route == Route::application) return;
  if (command.event) command.event->advance(CL_RUNNING);
  if (command.profile()) command.profile()->begin_on_host();
}

bool Scheduler::end_host_work(Command& command, cl_int code, Deferred& deferred) {
  CLUTCH_INVARIANT(command.stage == Stage::running_on_host);
  has_news = true;
  if (code != CL_COMPLETE) fail(command, failures_.add(code));
  if (command.route == Route::application) {
    command.timeline->is_lent = false;
    // Even after a failure, the stream may have some of the work.
    issue(command, *command.timeline, deferred);
    start_ready(deferred);
    return false;
  }
  // After a failure, the copies that were valid before stay valid.
  if (!command.outcome.failed()) note_writes_by_host(command);
  begin_retiring(command);
  return true;
}

bool Scheduler::may_end_early(const Command& command) {
  if (!command.is_reported || command.is_blocking || command.profile() || !queue_.in_order() ||
      shares_stream || !queue_.siblings().has_sole_queue()) {
    return false;
  }
  const Timeline* earlier = timelines_.first();
  const auto has_ended = [](const Command::Dependency& each) { return each.event->has_ended(); };
  // An event cannot end early while it would have to pass on a failure that is not yet reported.
  return (!earlier || earlier->seems_idle()) &&
         std::ranges::all_of(command.dependencies, has_ended) && !failures_.ended().first_unseen();
}

/// Completes the command's event now. The command goes on without an event, so the next clFinish
/// reports any failure.
void Scheduler::end_early(Command& command, Deferred& deferred) {
  command.timeline->note_early_end();
  queue_.note_early_end();
  command.is_reported = false;
  Ref<Event> event = std::exchange(command.event, nullptr);
  event->command(*this) = nullptr;
  event->complete(deferred);
}

void Scheduler::begin_retiring(Command& command) {
  command.stage = Stage::retiring;
  ++retiring_;
  if (command.event) command.event->drop_unread_profile();
}

Scheduler::Commands Scheduler::take_retirable(Timeline& timeline, bool may_block,
                                              Deferred& deferred) {
  Commands commands;
  if (timeline.is_retiring()) return commands;
  while (commands.size() < largest_retirement) {
    Command* command = timeline.next_to_retire();
    if (!command || command->unmet > 0 || awaits_dependencies(*command, deferred)) break;
    const bool is_slow = command->operation->needs_finish && !command->outcome.failed() &&
                         command->operation->finishes_slowly();
    // A slow command is retired by itself, so that it delays the end of no other.
    if (is_slow && !commands.empty()) break;
    if (is_slow && !may_block) {
      if (!std::exchange(timeline.has_slow_job, true)) queue_.retire_slowly(timeline, deferred);
      break;
    }
    if (command->outcome.failed()) order_.spread_failure(*command);
    timeline.pop();
    begin_retiring(*command);
    commands.push_back(command);
    if (is_slow) break;
  }
  return commands;
}

/// Returns whether the command's end must wait for dependencies on other streams. Their device work
/// is done. But once the application sees this command end, it must also find those commands ended,
/// with their results delivered.
bool Scheduler::awaits_dependencies(Command& command, Deferred& deferred) {
  command.first_unmet = 0;
  for (std::uint32_t index = 0; index < command.dependencies.size(); ++index) {
    Command::Dependency& dependency = command.dependencies[index];
    Event& event = *dependency.event;
    if (event.status() == CL_COMPLETE) continue;
    const Command* own = event.queue() == &queue_ ? event.command(*this) : nullptr;
    const bool ends_before = own && own->timeline == command.timeline;
    if (!ends_before && event.add_waiter({&queue_, &command, index, false, false})) {
      dependency.is_unmet = true;
      ++command.unmet;
      deferred.add([awaited = Ref(event)](Deferred& later) {
        awaited->queue()->refresh(*awaited, later);
        later.add([awaited](Deferred& last) { awaited->queue()->expedite(*awaited, last); });
      });
    }
    take_failure(command, dependency);
  }
  return command.unmet > 0;
}

void Scheduler::complete(const Commands& commands, CommandList& ended, Deferred& deferred) {
  has_news = true;
  ++completions_;
  retiring_ -= commands.size();
  if (Timeline* timeline = commands.front()->timeline) timeline->note_retired();
  for (Command* command : commands) {
    CLUTCH_INVARIANT(command->stage == Stage::retiring && !command->operation);
    if (command->holds_scratch) std::erase(scratch_holders_, command);
    pass_turn(*command);
    order_.remove(*command, ended);
    if (!command->event) continue;
    command->event->command(*this) = nullptr;
    command->event->complete(deferred);
  }
  restart_stalled(deferred);
  start_ready(deferred);
  if (order_.commands().empty()) {
    queue_.set_busy(false);
    // This is never the last reference, because the caller holds the queue too.
    self_ = nullptr;
  }
}

void Scheduler::restart_stalled(Deferred& deferred) {
  while (!stalled_.empty()) {
    Command& command = *stalled_.front();
    if (command.timeline && !command.timeline->has_retired(command.serial)) return;
    stalled_.pop_front();
    start(command, deferred);
    if (command.stage != Stage::stalled) continue;
    // The command has stalled again, so put it back at the front.
    if (stalled_.front() != &command) {
      stalled_.pop_back();
      stalled_.push_front(&command);
    }
    return;
  }
}

Scheduler::Obstacle Scheduler::obstacle_to(Command& awaited) {
  Command* command = &awaited;
  if (command->stage == Stage::parked && !order_.has_turn(*command)) command = order_.current();
  if (command->stage == Stage::stalled) command = stalled_.front();
  switch (command->stage) {
    case Stage::parked:
      return {.dependency = first_unmet(*command)};
    case Stage::stalled:
    case Stage::on_stream:
      return command->timeline ? obstacle_on(*command->timeline, command->serial) : Obstacle{};
    case Stage::ready_for_host:
    case Stage::running_on_host:
      return {.host_work = command};
    case Stage::preparing:
    case Stage::retiring:
      break;
  }
  return {};
}

Scheduler::Obstacle Scheduler::obstacle_on(Timeline& timeline, std::uint64_t serial) {
  if (serial <= timeline.reached_serial()) {
    Command* oldest = timeline.next_to_retire();
    if (!oldest || timeline.is_retiring()) return {};
    if (oldest->unmet > 0) return {.dependency = first_unmet(*oldest)};
  }
  return {.timeline = &timeline, .serial = serial};
}

}  // namespace clutch
