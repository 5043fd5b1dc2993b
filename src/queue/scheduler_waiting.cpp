#include <algorithm>
#include <chrono>
#include <utility>

#include "base/error.h"
#include "mem/pool_keeper.h"
#include "queue/scheduler.h"

namespace clutch {
namespace {

/// A launch is held back for at most twice this, if the application neither flushes nor launches
/// more.
constexpr std::chrono::nanoseconds longest_hold = std::chrono::microseconds(200);
/// The flusher stays this many such periods after a burst, in case another comes.
constexpr int flusher_patience = 25;

}  // namespace

void Scheduler::advance_ready() noexcept {
  while (!ready_.empty()) {
    const Ref<Event> command = std::move(ready_.front());
    ready_.pop_front();
    try {
      advance(*command);
    } catch (...) {
      report_exception("advancing a command");
    }
  }
}

void Scheduler::flush(Queue& queue) {
  const Lock lock(*this);
  for (Timeline& timeline : queue.free_running_) {
    timeline.flush();
    timeline.batch().slow_down();
  }
}

void Scheduler::wait(Event& event) {
  if (event.has_ended()) return;
  Lock lock(*this);
  wait(lock, event);
}

void Scheduler::finish(Queue& queue) {
  Lock lock(*this);
  if (queue.shares_stream_) follow_foreign_work(queue);
  for (const Ref<Event>& command : queue.frontier()) wait(lock, *command);
  // What a marker waited for on other streams has ended too, but still holds its buffers.
  if (!queue.in_order()) poll(queue);
  queue.unseen_failure_ = false;
  require(!std::exchange(queue.unreported_failure_, false), CL_OUT_OF_RESOURCES,
          "a command in the queue has failed");
}

void Scheduler::refresh(Event& event) {
  if (event.has_ended()) return;
  const Lock lock(*this);
  if (event.timeline_) poll(*event.timeline_, event.serial_);
}

void Scheduler::abandon(Queue& queue) {
  const Lock lock(*this);
  for (const Ref<Event>& command : newest_in_flight()) {
    if (command->queue() == &queue) watch(*command);
  }
}

void Scheduler::abandon(Buffer& buffer) {
  const bool awaited = !buffer.destructor_callbacks().empty();
  if (awaited) buffer.destructor_callbacks().add([token = awaited_releases_] {});
  // Other code in the process may need the memory before the application next waits.
  const bool large = buffer.size() > pool_keeper::negligible_bytes;
  const Lock lock(*this);
  for (const Ref<Event>& command : newest_in_flight()) {
    // This fence lets a later release find the memory free, with no thread to wake.
    poll(*command->timeline_, command->serial_);
    if ((awaited || large) && command->timeline_) watch(*command);
  }
}

void Scheduler::wait(Lock& lock, Event& event) {
  for (advance_ready(); !event.has_ended(); advance_ready()) {
    // A parked command is best served by waiting for its dependency on this very thread.
    const auto issued = std::ranges::find_if(
        event.dependencies_, [](const Event::Link& link) { return link.event->timeline_; });
    const Ref<Event> next = issued == event.dependencies_.end() ? Ref(event) : issued->event;
    if (next->timeline_) {
      wait_through(lock, *next->timeline_, next->serial_);
    } else if (event.stage_ == Event::Stage::ready_for_host) {
      run_on_host(lock, event);
    } else if (!lock.wait_for_change()) {
      // The system may have refused the thread that was to do this.
      const auto stuck =
          std::ranges::find(host_commands_, Event::Stage::ready_for_host, &Event::stage_);
      if (stuck != host_commands_.end()) run_on_host(lock, *Ref(**stuck));
    }
  }
}

/// The caller keeps the timeline's queue alive.
void Scheduler::wait_through(Lock& lock, Timeline& timeline, std::uint64_t serial) {
  Timeline::Mark mark;
  try {
    mark = timeline.mark_for(serial, FenceUse::wait);
  } catch (...) {
    return retire(timeline, timeline.newest_serial(), report_exception("waiting for a device"));
  }
  const std::uint64_t bus_bytes = timeline.bus_bytes;
  const cl_int outcome =
      lock.released("waiting for a device", [&] { mark.fence->wait(bus_bytes); });
  // Fences before a fault can still vouch for their commands.
  if (outcome != CL_COMPLETE) poll(timeline);
  retire(timeline, mark.serial, outcome);
}

void Scheduler::run_on_host(Lock& lock, Event& command) {
  command.stage_ = Event::Stage::on_host_thread;
  if (command.borrowed_) return run_with_stream(lock, command);
  set_status(command, CL_RUNNING);
  if (command.profile_) command.profile_->begin_on_host();
  const char* activity =
      command.operation_->calls_application ? "the application's code" : "a transfer";
  const cl_int outcome = lock.released(activity, [&] { command.operation_->run_on_host(); });
  host_commands_.erase(&command);
  // After a failure, the copies that were valid before stay so.
  outcome == CL_COMPLETE ? note_writes(command) : fail_with(command, outcome);
  end(command);
}

void Scheduler::run_with_stream(Lock& lock, Event& command) {
  const StreamHandle stream = command.borrowed_->stream();
  const cl_int outcome =
      lock.released("native work", [&] { command.operation_->run_application(stream); });
  // Even so, the stream may have some of the work.
  if (outcome != CL_COMPLETE) fail_with(command, outcome);
  issue(command);
}

/// Sees to it that an issued command is retired when it ends, even if nobody asks.
void Scheduler::watch(Event& command) {
  Timeline& timeline = *command.timeline_;
  timeline.watched_through = std::max(timeline.watched_through, command.serial_);
  if (timeline.has_watcher) return;
  run_in_background([this, &timeline, queue = Ref(timeline.queue())] { follow(timeline); });
  timeline.has_watcher = true;
}

void Scheduler::follow(Timeline& timeline) {
  Lock lock(*this);
  // One fence at a time, since an earlier command may come to be watched meanwhile.
  while (timeline.retired_serial() < timeline.watched_through) {
    wait_through(lock, timeline, timeline.retired_serial() + 1);
    advance_ready();
  }
  timeline.has_watcher = false;
}

void Scheduler::start_flusher(Timeline& timeline) {
  run_in_background(
      [this, &timeline, queue = Ref(timeline.queue())] { flush_stragglers(timeline); });
  timeline.has_flusher = true;
}

void Scheduler::flush_stragglers(Timeline& timeline) {
  for (int patience = flusher_patience; patience > 0; --patience) {
    const std::uint64_t held_since = timeline.batch().held_since();
    std::this_thread::sleep_for(longest_hold);
    if (held_since == 0) continue;
    patience = flusher_patience;
    // The lock is not taken while the burst goes on, so as not to slow it.
    if (timeline.batch().held_since() != held_since) continue;
    const Lock lock(*this);
    if (timeline.batch().held_since() == held_since) timeline.flush();
  }
  const Lock lock(*this);
  timeline.flush();
  timeline.has_flusher = false;
}

void Scheduler::poll(Queue& queue) {
  for (Timeline& timeline : queue.free_running_) poll(timeline);
  for (Timeline& timeline : queue.waiting_) poll(timeline);
}

/// Retires what has ended. If a serial is given, it first tries to put a fence after that.
void Scheduler::poll(Timeline& timeline, std::uint64_t fenced_serial) {
  try {
    if (fenced_serial > timeline.retired_serial()) timeline.mark_for(fenced_serial);
    return retire(timeline, timeline.poll(), CL_COMPLETE);
  } catch (...) {
    report_exception("asking a device");
  }
  // Commands before a fault have succeeded, and those after it may still be running.
  while (const Timeline::Mark* mark = timeline.first_mark()) {
    cl_int outcome = CL_COMPLETE;
    try {
      if (!mark->fence->reached()) return;
    } catch (const Error& fault) {
      outcome = fault.code();
    }
    retire(timeline, mark->serial, outcome);
  }
}

/// Ends the commands through `serial`. After a fault nobody can say which of them had finished.
void Scheduler::retire(Timeline& timeline, std::uint64_t serial, cl_int outcome) {
  while (timeline.retired_serial() < serial) {
    const Ref<Event> command = timeline.retire_oldest();
    if (timeline.idle()) timeline.unlink();
    timeline.bus_bytes -= command->operation_->bus_bytes;
    const cl_int code = outcome == CL_COMPLETE ? timeline.outcome_of(command->serial_) : outcome;
    if (code != CL_COMPLETE) fail_with(*command, code);
    if (command->outcome_ == CL_COMPLETE) conclude(*command, timeline);
    end(*command);
  }
}

void Scheduler::conclude(Event& command, Timeline& timeline) {
  try {
    if (command.operation_->concludes) command.operation_->conclude();
    command.drop_unread_profile();
    if (command.profile_) {
      command.profile_->resolve(timeline.last_profiled_end);
      if (!command.is_move_) timeline.last_profiled_end = command.profile_->ended;
    }
  } catch (...) {
    fail_with(command, report_exception("concluding a command"));
  }
}

/// Waits for all that is in flight, so that the memory of released buffers comes back.
void Scheduler::drain() {
  if (owner_.load(std::memory_order_relaxed) == std::this_thread::get_id()) return;
  Lock lock(*this);
  // Each round may set more commands free. The count keeps other threads from prolonging it.
  for (std::uint64_t rounds = unfinished_; rounds > 0; --rounds) {
    std::vector<Ref<Event>> running = newest_in_flight();
    for (Event* command : host_commands_) running.emplace_back(command);
    if (running.empty()) return;
    for (const Ref<Event>& command : running) wait(lock, *command);
  }
}

std::vector<Ref<Event>> Scheduler::newest_in_flight() {
  std::vector<Ref<Event>> commands;
  for (const Timeline& timeline : busy_timelines_) commands.emplace_back(timeline.newest());
  return commands;
}

}  // namespace clutch
