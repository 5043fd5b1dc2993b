#include "queue/scheduler.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/invariant.h"
#include "queue/completion.h"
#include "queue/context_queues.h"
#include "queue/moves.h"
#include "queue/queue.h"

namespace clutch {
namespace {

using Stage = Command::Stage;

/// This many keep the stream busy while the host finishes one command and prepares the next.
constexpr std::size_t most_scratch_holders = 4;
/// An enqueue call waits once the queue holds this many commands, if some are stalled for scratch
/// memory.
constexpr std::size_t longest_backlog = 8192;

/// Makes the timeline's stream wait for the dependencies that are in flight on other streams. Only
/// the latest on each stream needs a wait.
void wait_for_dependencies(const Command& command, Timeline& timeline) {
  boost::container::small_vector<Event::Position, 2> latest;
  for (const Command::Dependency& dependency : command.dependencies) {
    Event::Position position = dependency.event->position();
    if (!position.fence || position.timeline == &timeline) continue;
    const auto known = std::ranges::find(latest, position.timeline, &Event::Position::timeline);
    if (known == latest.end()) {
      latest.push_back(std::move(position));
    } else if (known->serial < position.serial) {
      *known = std::move(position);
    }
  }
  for (const Event::Position& position : latest) timeline.wait_for(*position.fence);
}

}  // namespace

Scheduler::Scheduler(Queue& queue, int priority_level, FailureLog& failures)
    : queue_(queue),
      failures_(failures),
      order_(queue.in_order()),
      timelines_(queue.device(), priority_level, failures),
      tending_(queue, timelines_) {}

Command& Scheduler::admit(std::unique_ptr<Command> owned, Deferred& deferred) {
  Command& command = order_.append(std::move(owned));
  if (!self_) {
    self_ = queue_;
    queue_.set_busy(true);
  }
  if (order_.has_turn(command)) {
    start(command, deferred);
    start_ready(deferred);
  } else {
    // Register with the dependencies now, so that their failure reaches this command at once.
    // Commands that are enqueued after the failure are then spared.
    park(command, Need::position, deferred);
  }
  return command;
}

void Scheduler::wake(Command& command, std::uint32_t index, Deferred& deferred) {
  Command::Dependency& dependency = command.dependencies[index];
  CLUTCH_INVARIANT(dependency.is_unmet && command.unmet > 0);
  has_news = true;
  dependency.is_unmet = false;
  take_failure(command, dependency);
  if (--command.unmet > 0) return;
  if (command.stage == Stage::on_stream) return queue_.retire_later(*command.timeline, deferred);
  if (order_.has_turn(command)) ready_.push_back(&command);
  start_ready(deferred);
}

void Scheduler::end_preparation(Command& command, cl_int code, Deferred& deferred) {
  CLUTCH_INVARIANT(command.stage == Stage::preparing);
  if (code != CL_COMPLETE) fail(command, failures_.add(code));
  start(command, deferred);
  start_ready(deferred);
}

Event& Scheduler::observe(Command& command) {
  if (command.event) return *command.event;
  command.event = Event::of(command, queue_);
  if (command.outcome.failed()) command.event->will_fail(command.outcome);
  if (command.stage == Stage::on_stream) command.event->advance(CL_SUBMITTED);
  return *command.event;
}

void Scheduler::serve(Command& command, Deferred& deferred) {
  if (command.stage != Stage::on_stream) return;
  const Event::Needs needs = command.event->needs();
  if ((needs.position && !publish_position(command, deferred)) || needs.prompt_end) {
    tending_.watch_promptly(*command.timeline, command.serial);
  }
}

Scheduler::Obstacle Scheduler::backlog(const Command& newest) {
  // Making room now, for many commands at once, is cheaper than having each of the next ones stall.
  if (newest.stage == Stage::on_stream && newest.timeline->is_full()) {
    const std::uint64_t reached = newest.timeline->reached_serial();
    return {.timeline = newest.timeline, .serial = reached + 1 + (newest.serial - reached) / 8};
  }
  if (stalled_.empty() || !(queue_.in_order() || newest.stage == Stage::stalled)) return {};
  const Command* blocker = stalled_.front()->timeline ? stalled_.front() : running_scratch_holder();
  Timeline* timeline = blocker ? blocker->timeline : nullptr;
  if (!timeline || timeline->is_caught_up()) return {};
  if (!timeline->is_full() && order_.commands().size() < longest_backlog) return {};
  return {.timeline = timeline, .serial = timeline->reached_serial() + 1};
}

/// Starts the commands in `ready_`. A list is used because chains can be too long for recursion.
void Scheduler::start_ready(Deferred& deferred) {
  while (!ready_.empty()) {
    Command& command = *ready_.front();
    ready_.pop_front();
    start(command, deferred);
  }
}

void Scheduler::start(Command& command, Deferred& deferred) {
  CLUTCH_INVARIANT(command.unmet == 0 && order_.has_turn(command));
  has_news = true;
  command.stage = Stage::parked;
  command.timeline = nullptr;
  try {
    if (try_to_start(command, deferred)) return;
  } catch (...) {
    fail(command, failures_.add(report_exception("starting a command")));
    if (command.stage != Stage::parked || command.unmet > 0 || !order_.has_turn(command)) return;
  }
  // The command has failed or has no work, but it must still end in its turn.
  if (wait_for_all(command, deferred)) return;
  command.route = Route::none;
  if (command.profile()) command.profile()->begin_on_host();
  if (!command.outcome.failed()) note_writes_by_host(command);
  begin_retiring(command);
  deferred.add(
      [queue = Ref(queue_), &command](Deferred& later) { queue->end_commands({&command}, later); });
}

/// Starts or parks the command. Returns false if all that is left is to end it.
bool Scheduler::try_to_start(Command& command, Deferred& deferred) {
  const auto must_wait = [&] {
    return !command.outcome.failed() && park(command, Need::position, deferred);
  };
  if (must_wait()) return true;
  Operation& operation = *command.operation;
  if (!command.outcome.failed() && !command.is_move && !operation.accesses.empty()) {
    operation.locate(situation_of(command));
    if (add_moves(command) && (!order_.has_turn(command) || must_wait())) return true;
  }
  if (command.outcome.failed()) return false;

  const Situation situation = situation_of(command);
  command.route = operation.route(situation);
  if (command.route == Route::none && situation.runs_now) return false;
  if (command.route != Route::host) {
    start_on_stream(command, deferred);
    return true;
  }
  if (wait_for_all(command, deferred)) return true;
  if (command.outcome.failed()) return false;
  give_to_host(command, deferred);
  return true;
}

/// Plans the command's moves, and queues them. Returns whether the command now has more to wait
/// for.
bool Scheduler::add_moves(Command& command) {
  const auto has_one_copy = [](const Access& access) { return access.residency().has_one_copy(); };
  if (std::ranges::all_of(command.operation->accesses, has_one_copy)) return false;
  const std::size_t dependencies = command.dependencies.size();
  std::vector<std::unique_ptr<Command>> moves;
  try {
    plan_moves(queue_, command, moves);
  } catch (...) {
    fail(command, failures_.add(report_exception("planning moves")));
  }
  for (std::unique_ptr<Command>& owned : moves) {
    Command& move = order_.insert_before(command, std::move(owned));
    if (order_.has_turn(move)) ready_.push_back(&move);
  }
  return !moves.empty() || command.dependencies.size() > dependencies;
}

void Scheduler::start_on_stream(Command& command, Deferred& deferred) {
  Timeline& timeline = queue_.in_order() ? timelines_.only() : timelines_.choose(command);
  if (timeline.is_full()) return stall(command, &timeline, timeline.reached_serial() + 1);

  if (command.route == Route::prepare) {
    if (!take_scratch(command)) return;
    command.stage = Stage::preparing;
    deferred.add(
        [queue = Ref(queue_), &command](Deferred& later) { queue->prepare(command, later); });
  } else if (command.route != Route::application) {
    issue(command, timeline, deferred);
  } else if (command.operation->calls_application && queue_.in_order() &&
             timeline.needs_finish_through(timeline.newest_serial())) {
    // The application's code may read results that the host has yet to deliver.
    stall(command, &timeline, timeline.newest_serial());
  } else {
    // The code runs with no lock held, and only after that does the command count as issued.
    wait_for_dependencies(command, timeline);
    const StreamHandle stream =
        command.operation->calls_application ? timeline.share_stream() : timeline.open_stream();
    if (command.profile()) command.profile()->begin_on(stream, nullptr);
    command.timeline = &timeline;
    timeline.is_lent = true;
    give_to_host(command, deferred);
  }
}

/// Registers the command as a waiter on each dependency that does not yet meet `need`. Returns
/// whether the command has to wait; if so, it is woken later.
bool Scheduler::park(Command& command, Need need, Deferred& deferred) {
  command.first_unmet = 0;
  for (std::uint32_t index = 0; index < command.dependencies.size(); ++index) {
    Command::Dependency& dependency = command.dependencies[index];
    Event& event = *dependency.event;
    if (event.status() == CL_COMPLETE || (is_ahead(event) && !event.outcome().failed())) continue;

    Queue* theirs = event.queue();
    const bool takes_position = need == Need::position && theirs && !is_ahead(event) &&
                                queue_.device().driver().is_peer(theirs->device().driver());
    Command* own = theirs == &queue_ ? event.command(*this) : nullptr;
    if (own && takes_position && !event.position().fence) publish_position(*own, deferred);
    if (event.add_waiter({&queue_, &command, index, takes_position, command.is_blocking})) {
      dependency.is_unmet = true;
      ++command.unmet;
      if (own) {
        serve(*own, deferred);
      } else if (theirs) {
        deferred.add([awaited = Ref(event)](Deferred& later) {
          awaited->queue()->expedite(*awaited, later);
        });
      }
    }
    take_failure(command, dependency);
  }
  return command.unmet > 0;
}

/// Parks or stalls the command until everything that it follows has ended. Returns whether it has
/// to wait.
bool Scheduler::wait_for_all(Command& command, Deferred& deferred) {
  if (park(command, Need::end, deferred)) return true;
  Timeline* earlier = queue_.in_order() ? timelines_.first() : nullptr;
  if (!earlier || earlier->idle()) return false;
  stall(command, earlier, earlier->newest_serial());
  return true;
}

void Scheduler::stall(Command& command, Timeline* timeline, std::uint64_t serial) {
  command.stage = Stage::stalled;
  command.timeline = timeline;
  command.serial = serial;
  // A command that holds scratch memory goes first, as the others may be waiting for that memory.
  command.holds_scratch ? stalled_.push_front(&command) : stalled_.push_back(&command);
  if (timeline && !command.is_blocking) tending_.watch_promptly(*timeline, serial);
}

/// Lets the command hold scratch memory. If too many others hold some, stalls the command and
/// returns false.
bool Scheduler::take_scratch(Command& command) {
  if (!command.operation->takes_scratch || command.holds_scratch) return true;
  if (scratch_holders_.size() < most_scratch_holders) {
    scratch_holders_.push_back(&command);
    return command.holds_scratch = true;
  }
  if (const Command* oldest = queue_.in_order() ? running_scratch_holder() : nullptr) {
    stall(command, oldest->timeline, oldest->serial);
    return false;
  }
  // Any of the holders may end first, so watch them all.
  stall(command, nullptr, 0);
  for (const Command* holder : scratch_holders_) {
    if (holder->stage == Stage::on_stream)
      tending_.watch_promptly(*holder->timeline, holder->serial);
  }
  return false;
}

Command* Scheduler::running_scratch_holder() const {
  const auto running = std::ranges::find(scratch_holders_, Stage::on_stream, &Command::stage);
  return running == scratch_holders_.end() ? nullptr : *running;
}

Situation Scheduler::situation_of(const Command& command) {
  const Timeline* earlier = queue_.in_order() ? timelines_.first() : nullptr;
  const auto has_ended = [](const Command::Dependency& each) { return each.event->has_ended(); };
  return {.runs_now =
              (!earlier || earlier->idle()) && std::ranges::all_of(command.dependencies, has_ended),
          .is_blocking = command.is_blocking,
          .stream_is_shared = shares_stream,
          .buffers_are_exposed = queue_.siblings().are_buffers_exposed(),
          .may_end_early = may_end_early(command),
          .may_start_early = earlier && earlier->is_behind() && !command.profile()};
}

/// Whether the queue's own order puts the event's command before any that depends on it.
bool Scheduler::is_ahead(const Event& event) const {
  return event.queue() == &queue_ && queue_.in_order();
}

void Scheduler::take_failure(Command& command, const Command::Dependency& dependency) {
  if (!dependency.carries_failure) return;
  const Outcome outcome = dependency.event->outcome();
  if (outcome.failed()) fail(command, outcome.passed_on());
}

void Scheduler::fail(Command& command, Outcome outcome) {
  if (command.outcome.failed()) return;
  command.fail(std::move(outcome));
  order_.spread_failure(command);
}

void Scheduler::issue(Command& command, Timeline& timeline, Deferred& deferred) {
  timeline.push(command);
  command.stage = Stage::on_stream;
  begin_stream_writes(command);
  try {
    if (command.outcome.failed()) {
      timeline.abandon_newest();
    } else {
      if (command.route != Route::application) wait_for_dependencies(command, timeline);
      timeline.issue(command, shares_stream || !queue_.in_order());
      note_writes(command);
    }
  } catch (...) {
    // The stream may have some of the work, so the command still ends in its turn.
    timeline.abandon_newest();
    fail(command, failures_.add(report_exception("issuing a command")));
  }
  if (command.operation->ends_early && !command.outcome.failed()) {
    end_early(command, deferred);
  } else if (command.event) {
    command.event->advance(CL_SUBMITTED);
    serve(command, deferred);
  }
  pass_turn(command);
  tending_.note_issue(command);
  if (timeline.take_poll_turn()) tending_.poll(timeline, command.serial, deferred);
}

/// Gives the command's event a Position, so that other streams can wait for the command. Returns
/// false if that is not possible.
bool Scheduler::publish_position(Command& command, Deferred& deferred) {
  if (command.stage != Stage::on_stream) return false;
  Timeline& timeline = *command.timeline;
  // A fence does not cover the host work that follows the stream's.
  if (timeline.needs_finish_through(command.serial)) return false;
  const Timeline::Mark* mark =
      command.serial > timeline.reached_serial() ? timeline.mark_for(command.serial) : nullptr;
  if (!mark) queue_.retire_later(timeline, deferred);
  if (!mark || command.outcome.failed()) return false;
  command.event->publish({mark->fence, &timeline, command.serial}, deferred);
  return true;
}

void Scheduler::give_to_host(Command& command, Deferred& deferred) {
  command.stage = Stage::ready_for_host;
  if (command.operation->is_brief) {
    claim(command);
    deferred.add(
        [queue = Ref(queue_), &command](Deferred& later) { queue->run_on_host(command, later); });
  } else if (!command.is_blocking && !command.is_being_submitted) {
    const bool may_block = command.operation->calls_application;
    deferred.add([event = Ref(observe(command)), may_block](Deferred& /*later*/) {
      const Job job = [event] { event->queue()->run_if_ready(*event); };
      // The application's code may block for any time, so it must not occupy a transfer thread.
      may_block ? run_in_background(job) : event->queue()->siblings().host_work().post(job);
    });
  }
}

void Scheduler::pass_turn(Command& command) {
  Command* next = order_.pass_turn(command);
  if (next && next->unmet == 0) ready_.push_back(next);
}

}  // namespace clutch
