// The half of Queue that detects the end of commands and does their host work, with the lock
// released.

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/host.h"
#include "base/invariant.h"
#include "base/threads.h"
#include "queue/completion.h"
#include "queue/context_queues.h"
#include "queue/queue.h"

namespace clutch {
namespace {

using Stage = Command::Stage;

/// How soon the watcher tries again when another thread has the lock.
constexpr std::uint64_t retry_nanoseconds = 50'000;

/// Returns CL_COMPLETE, or the code that `work` threw.
template <class Work>
cl_int attempt(const char* activity, Work work) {
  try {
    work();
    return CL_COMPLETE;
  } catch (...) {
    return report_exception(activity);
  }
}

}  // namespace

Queue::Help Queue::help(Event& event, const Goal& goal) {
  Deferred deferred;
  Scheduler::Obstacle obstacle;
  std::optional<Timeline::Mark> mark;
  std::uint64_t bus_bytes = 0;
  {
    const Locked lock(*this);
    Command* command = event.command(scheduler_);
    if (!command || goal.is_met()) return {};
    obstacle = scheduler_.obstacle_to(*command);
    if (obstacle.dependency) return {.dependency = *obstacle.dependency};
    if (Timeline* timeline = obstacle.timeline) {
      if (obstacle.serial > timeline->reached_serial()) {
        if (const auto* next = timeline->mark_for(obstacle.serial, FenceUse::wait)) mark = *next;
      }
      bus_bytes = timeline->bus_bytes();
    } else if (obstacle.host_work && obstacle.host_work->stage == Stage::ready_for_host) {
      scheduler_.claim(*obstacle.host_work);
    } else {
      if (goal.is_issue && obstacle.host_work &&
          obstacle.host_work->runner == std::this_thread::get_id()) {
        return {.gave_up = true};
      }
      sleep();
      return {};
    }
  }
  if (obstacle.host_work) {
    run_on_host(*obstacle.host_work, deferred);
  } else if (mark) {
    wait_for_mark(*obstacle.timeline, *mark, bus_bytes, deferred);
  } else {
    retire(*obstacle.timeline, 0, CL_COMPLETE, true, deferred);
  }
  return {};
}

void Queue::wait_through(Timeline& timeline, std::uint64_t serial) {
  Deferred deferred;
  std::optional<Timeline::Mark> mark;
  {
    const Locked lock(*this);
    if (serial <= timeline.reached_serial()) return;
    if (const Timeline::Mark* next = timeline.mark_for(serial, FenceUse::wait)) mark = *next;
  }
  mark ? wait_for_mark(timeline, *mark, 0, deferred) : retire_later(timeline, deferred);
}

void Queue::wait_for_mark(Timeline& timeline, const Timeline::Mark& mark, std::uint64_t bus_bytes,
                          Deferred& deferred) {
  const cl_int code = attempt("waiting for a device", [&] { mark.fence->wait(bus_bytes); });
  // After a fault, poll the earlier fences, which may show that their commands succeeded.
  if (code != CL_COMPLETE) poll_all();
  retire(timeline, mark.serial, code, true, deferred);
}

void Queue::poll_all() {
  Deferred deferred;
  const Locked lock(*this);
  for (Timeline& timeline : scheduler_.timelines())
    scheduler_.tending().poll(timeline, 0, deferred);
}

void Queue::poll(Timeline& timeline, const Timeline::Marks& marks, Deferred& deferred) {
  // A fault shows at every later fence too, so only the first fence tells which commands it struck.
  bool is_reached = false;
  const cl_int code = marks.empty() ? CL_COMPLETE : attempt("asking a device", [&] {
    is_reached = marks.front().fence->reached();
  });
  std::uint64_t serial = code == CL_COMPLETE ? 0 : marks.front().serial;
  if (is_reached) {
    const auto has_passed = [](const Timeline::Mark& mark) {
      bool passed = false;
      attempt("asking a device", [&] { passed = mark.fence->reached(); });
      return passed;
    };
    serial = std::prev(std::partition_point(marks.begin() + 1, marks.end(), has_passed))->serial;
  }
  if (serial == 0 && !marks.empty()) return;
  retire(timeline, serial, code, false, deferred);
  if (marks.empty() || serial == marks.back().serial) return;
  // Poll again, because the next fence may have been left out of the sample, or may show a fault.
  const Locked lock(*this);
  scheduler_.tending().poll(timeline, 0, deferred);
}

void Queue::retire(Timeline& timeline, std::uint64_t reached, cl_int code, bool may_block,
                   Deferred& deferred) {
  const auto take = [&] {
    const Locked lock(*this);
    timeline.note_reached(reached, code);
    return scheduler_.take_retirable(timeline, may_block, deferred);
  };
  end_commands(take(), deferred, may_block);
}

void Queue::end_commands(Scheduler::Commands commands, Deferred& deferred, bool may_block) {
  const MustNotFail must_not_fail;
  // Destructor callbacks must run on another thread. One that waited for this queue here would
  // deadlock.
  const NoCallbacksHere no_callbacks;
  while (!commands.empty()) {
    Timeline* timeline = commands.front()->timeline;
    for (Command* command : commands) finish_command(*command, *this, failures_, trace_);
    CommandList ended;
    const Locked lock(*this);
    scheduler_.complete(commands, ended, deferred);
    // Deferred steps may start commands on other queues, which must not wait for a slow command
    // here.
    may_block = may_block && deferred.empty();
    commands.clear();
    if (timeline && timeline->next_to_retire())
      commands = scheduler_.take_retirable(*timeline, may_block, deferred);
  }
}

void Queue::retire_later(Timeline& timeline, Deferred& deferred) {
  deferred.add([self = Ref(*this), &timeline](Deferred& later) {
    self->retire(timeline, 0, CL_COMPLETE, false, later);
  });
}

void Queue::retire_slowly(Timeline& timeline, Deferred& deferred) {
  deferred.add([self = Ref(*this), &timeline](Deferred& /*later*/) {
    // Every slow command writes to standard output, so a second thread would gain nothing.
    static JobQueue& slow_work = *new JobQueue(1);
    slow_work.post([self, &timeline] {
      {
        const Locked lock(*self);
        timeline.has_slow_job = false;
      }
      Deferred afterwards;
      self->retire(timeline, 0, CL_COMPLETE, true, afterwards);
    });
  });
}

void Queue::wake(Command& command, std::uint32_t index, Deferred& deferred) {
  const Locked lock(*this);
  scheduler_.wake(command, index, deferred);
}

void Queue::prepare(Command& command, Deferred& deferred) {
  const cl_int code = attempt("preparing a command", [&] { command.operation->prepare(); });
  if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE && !may_wait_here()) {
    // Commands in flight may free memory, so try again on a thread that can wait for them.
    return siblings_.host_work().post([self = Ref(*this), &command] {
      Deferred afterwards;
      self->prepare(command, afterwards);
    });
  }
  const Locked lock(*this);
  scheduler_.end_preparation(command, code, deferred);
}

void Queue::run_if_ready(Event& event) {
  Deferred deferred;
  Command* command = nullptr;
  {
    const Locked lock(*this);
    command = event.command(scheduler_);
    if (!command) return;
    command->is_being_submitted = false;
    if (command->stage != Stage::ready_for_host) return;
    scheduler_.claim(*command);
  }
  run_on_host(*command, deferred);
}

void Queue::run_on_host(Command& command, Deferred& deferred) {
  Operation& operation = *command.operation;
  cl_int code = CL_COMPLETE;
  if (command.route != Route::application) {
    code = attempt(operation.calls_application ? "the application's code" : "a transfer",
                   [&] { operation.run_on_host(); });
  } else if (!command.event->outcome().failed()) {
    code = attempt(operation.calls_application ? "native work" : "a transfer",
                   [&] { operation.run_application(command.timeline->handle()); });
  }
  {
    const Locked lock(*this);
    if (!scheduler_.end_host_work(command, code, deferred)) return;
  }
  end_commands({&command}, deferred);
}

void Queue::refresh(Event& event, Deferred& deferred) {
  const Locked lock(*this);
  const Command* command = event.command(scheduler_);
  if (!command) return;
  if (command->stage == Stage::on_stream) {
    scheduler_.tending().poll(*command->timeline, command->serial, deferred);
  }
}

void Queue::expedite(Event& event, Deferred& deferred) {
  if (event.has_ended()) return;
  const Locked lock(*this);
  if (Command* command = event.command(scheduler_)) scheduler_.serve(*command, deferred);
}

void Queue::add_dependency(Event& event, Event& other) {
  const Locked lock(*this);
  Command* command = event.command(scheduler_);
  CLUTCH_INVARIANT(command && command->stage == Stage::parked);
  // The scheduler goes through all of a command's dependencies again before it starts it.
  command->depend_on(other, true);
}

void Queue::reclaim(bool promptly) {
  Deferred deferred;
  // If the queue is locked, skip it. The watcher will retire its commands, only later.
  if (!mutex_.try_lock()) return;
  const Locked lock(*this, std::adopt_lock);
  for (Timeline& timeline : scheduler_.timelines()) {
    if (timeline.idle()) continue;
    // Polling records a fence, which lets a later release free the memory without waking a thread.
    scheduler_.tending().poll(timeline, timeline.newest_serial(), deferred);
    if (promptly) scheduler_.tending().watch_promptly(timeline, timeline.newest_serial());
  }
}

std::size_t Queue::observe(const std::function<bool(const Command&)>& is_chosen,
                           std::vector<Ref<Event>>& events) {
  const Locked lock(*this);
  CommandList& commands = scheduler_.order().commands();
  for (Command& command : commands) {
    if (command.stage != Stage::retiring && is_chosen(command)) {
      events.emplace_back(scheduler_.observe(command));
    }
  }
  return commands.size();
}

bool Queue::wait_for_retirement() {
  const Locked lock(*this);
  if (scheduler_.retiring() == 0) return false;
  for (const std::uint64_t seen = scheduler_.completions(); scheduler_.completions() == seen;)
    sleep();
  return true;
}

Scheduler::Obstacle Queue::early_writes() {
  if (!may_have_early_writes_.load(std::memory_order_acquire)) return {};
  const Locked lock(*this);
  Timeline* timeline = scheduler_.timelines().first();
  if (timeline && timeline->early_serial() > timeline->reached_serial()) {
    return {.timeline = timeline, .serial = timeline->early_serial()};
  }
  may_have_early_writes_.store(false, std::memory_order_release);
  return {};
}

void Queue::wait_for_early_ends() {
  const Scheduler::Obstacle early = early_writes();
  if (!early.timeline) return;
  std::optional<Timeline::Mark> mark;
  {
    const Locked lock(*this);
    if (early.serial <= early.timeline->reached_serial()) return;
    if (const Timeline::Mark* next = early.timeline->mark_for(early.serial)) mark = *next;
  }
  // Ignore a fault here, because the queue detects it by itself.
  if (mark) attempt("waiting for a device", [&] { mark->fence->wait(); });
}

std::uint64_t Queue::tend(bool only_prompt) {
  Deferred deferred;
  if (!mutex_.try_lock()) return host_nanoseconds() + retry_nanoseconds;
  const Locked lock(*this, std::adopt_lock);
  return scheduler_.tending().visit(only_prompt, deferred);
}

}  // namespace clutch
