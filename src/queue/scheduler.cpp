#include "queue/scheduler.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <functional>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "queue/ops/copy.h"

namespace clutch {
namespace {

constexpr cl_int dependency_failed = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

const char* name_of(Location location) {
  return location == on_host ? "the host" : location->properties().name.c_str();
}

bool is_map(cl_command_type type) {
  return type == CL_COMMAND_MAP_BUFFER || type == CL_COMMAND_MAP_IMAGE;
}

}  // namespace

Scheduler::Scheduler(Context& context) : context_(context) {
  context.part<ContextMemory>().on_shortage([this] { drain(); });
}

Ref<Event> Scheduler::submit(Queue& queue, Submission submission) {
  Ref<Event> command = make_command(queue, submission);
  Lock lock(*this);
  admit(lock, *command, submission.wait_list);
  return command;
}

Ref<Event> Scheduler::submit_as_one(Queue& queue, std::span<Submission> parts) {
  boost::container::small_vector<Ref<Event>, 1> commands;
  for (Submission& part : parts) commands.push_back(make_command(queue, part));
  Lock lock(*this);
  Event* previous = nullptr;
  for (const Ref<Event>& command : commands) {
    if (previous && command->profile_) command->profile_->include(commands.front()->profile_);
    admit(lock, *command, previous ? std::span(&previous, 1) : parts.front().wait_list);
    previous = command.get();
  }
  return commands.back();
}

Ref<Event> Scheduler::make_command(Queue& queue, Submission& submission) {
  const cl_command_type type = submission.type;
  Ref<Event> command = make_ref<Event>(queue, type, std::move(submission.operation));
  command->observed_ = submission.wants_event;
  command->blocking_ = submission.blocking;
  command->follows_all_ =
      (type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER) && submission.wait_list.empty();
  if ((submission.wants_event && queue.profiles()) || tracing()) {
    command->profile_ = std::make_shared<Profile>(queue.device());
    command->profile_->origin = TracedScope::current();
  }
  return command;
}

void Scheduler::admit(Lock& lock, Event& command, std::span<Event* const> wait_list) {
  Queue& queue = *command.queue_;
  for (Event* dependency : wait_list) command.depend_on(*dependency, true);
  const bool earlier_failure = queue.unreported_failure_;
  if (queue.shares_stream_ && command.type_ != CL_COMMAND_NDRANGE_KERNEL)
    follow_foreign_work(queue);
  accept(command);
  if (command.borrowed_) run_on_host(lock, command);
  if (command.blocking_) wait(lock, command);

  const cl_int outcome = command.outcome_;
  if (outcome == dependency_failed) {
    require(!command.blocking_, outcome, "an event that the command waited for has failed");
  } else if (outcome != CL_COMPLETE) {
    queue.unreported_failure_ &= earlier_failure;
    queue.unseen_failure_ &= earlier_failure;
    fail(outcome, "the command failed");
  }
}

bool Scheduler::end_user_event(Event& event, cl_int status) {
  const Lock lock(*this);
  if (event.has_ended()) return false;
  if (status != CL_COMPLETE) doom(event, status);
  end(event);
  return true;
}

void Scheduler::subscribe(Event& event, cl_int status, Event::Callback callback) {
  const Lock lock(*this);
  event.subscriptions_.push_back({status, std::move(callback)});
  set_status(event, event.status());
  if (event.timeline_ && !event.subscriptions_.empty()) watch(event);
}

void Scheduler::accept(Event& command) {
  Queue& queue = *command.queue_;
  queue.append(command);
  if (!queue.is_linked()) busy_queues_.push_back(queue);
  ++unfinished_;
  advance(command);
}

void Scheduler::advance(Event& command) {
  for (const Event::Link& dependency : command.dependencies_) {
    if (dependency.carries_failure && dependency.event->outcome_ != CL_COMPLETE) {
      doom(command, dependency_failed);
    }
  }
  try {
    if (command.outcome_ == CL_COMPLETE && try_to_start(command)) return;
  } catch (...) {
    fail_with(command, report_exception("starting a command"));
  }
  if (command.stage_ != Event::Stage::parked) return;
  // A failed command keeps its place in the order.
  if (command.unmet_dependencies_ == 0 && !park(command, Event::Need::end)) end(command);
}

/// Returns false if nothing is left to do but to end it.
bool Scheduler::try_to_start(Event& command) {
  if (park(command, Event::Need::issue)) return true;
  if (command.operation_->mapping && command.operation_->mapping->failed) {
    command.operation_ = std::make_unique<Operation>();
  }
  if (!command.is_move_ && !command.operation_->accesses.empty()) {
    add_moves(command);
    if (park(command, Event::Need::issue)) return true;
  }

  const auto has_ended = [](const Event::Link& link) { return link.event->has_ended(); };
  const bool follows_nothing = std::ranges::all_of(command.dependencies_, has_ended);
  command.operation_->is_due = command.blocking_ && follows_nothing;
  const Route route = command.operation_->route(host_writes_);
  if (route == Route::host) {
    if (!park(command, Event::Need::end)) give_to_host(command);
    return true;
  }
  if (route == Route::application) {
    // The application may read what the host has yet to conclude.
    const auto unconcluded = [](const Event::Link& link) {
      const Timeline* timeline = link.event->timeline_;
      return timeline && timeline->concludes_through(link.event->serial_);
    };
    if (std::ranges::none_of(command.dependencies_, unconcluded) ||
        !park(command, Event::Need::end)) {
      lend_stream(command);
    }
    return true;
  }
  if (route == Route::nobody && follows_nothing) {
    note_writes(command);
    if (command.profile_) command.profile_->begin_on_host();
    return false;
  }
  issue(command);
  return true;
}

/// Returns whether the command has to wait. It is advanced again when it need wait no longer.
bool Scheduler::park(Event& command, Event::Need need) {
  command.need_ = need;
  for (const auto& [dependency, carries_failure] : command.dependencies_) {
    if (meets(*dependency, command)) continue;
    dependency->waiters_.push_back({command, carries_failure});
    ++command.unmet_dependencies_;
    if (dependency->timeline_ && !command.blocking_) watch(*dependency);
  }
  return command.unmet_dependencies_ > 0;
}

bool Scheduler::meets(const Event& dependency, const Event& command) {
  if (dependency.stage_ == Event::Stage::ended) return true;
  if (command.need_ == Event::Need::end || dependency.stage_ != Event::Stage::issued ||
      dependency.outcome_ != CL_COMPLETE) {
    return false;
  }
  const Queue& queue = *command.queue_;
  if (dependency.queue_.get() == &queue && queue.in_order()) return true;
  // A fence does not cover what the host has yet to conclude.
  return queue.device().driver().is_peer(dependency.queue_->device().driver()) &&
         !dependency.timeline_->concludes_through(dependency.serial_);
}

/// Makes the command depend on moves that bring the bytes that it reads.
void Scheduler::add_moves(Event& command) {
  command.operation_->locate();
  const std::size_t inherited = command.dependencies_.size();
  for (const Access& access : command.operation_->accesses) {
    if (access.coherence().has_one_copy()) continue;
    // If one of these fails, the command comes here again and makes its own move.
    for (Event* earlier : arrivals_.to(access.buffer->storage(), access.location, access.range)) {
      command.depend_on(*earlier, false);
    }
    if (!access.reads) continue;
    for (const Coherence::Move& move : access.coherence().plan(access.location, access.range)) {
      add_move(command, access, move, inherited);
    }
  }
}

/// The move waits for the command's first `inherited` dependencies.
void Scheduler::add_move(Event& command, const Access& access, Coherence::Move move,
                         std::size_t inherited) {
  log(LogLevel::debug, "moving {} bytes from {} to {}", move.range.size(), name_of(move.source),
      name_of(access.location));
  Queue& queue = *command.queue_;
  const Ref<Event> mover = make_ref<Event>(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS,
                                           Copy::move(queue.device(), access, move));
  mover->is_move_ = true;
  for (const Event::Link& link : std::span(command.dependencies_.data(), inherited)) {
    mover->depend_on(*link.event, link.carries_failure);
  }
  const Storage& storage = access.buffer->storage();
  for (Event* earlier : arrivals_.to(storage, move.source, move.range)) {
    mover->depend_on(*earlier, true);
  }
  for (Event* earlier : arrivals_.to(storage, access.location, move.range)) {
    mover->depend_on(*earlier, false);
  }
  const cl_command_type type = command.type();
  const bool is_its_work = is_map(type) || type == mover->type();
  if (command.profile_ && (is_its_work || tracing())) {
    mover->profile_ = std::make_shared<Profile>(queue.device());
    mover->profile_->origin = QueueTrace::name_of(*command.operation_, *command.profile_);
    if (is_its_work) command.profile_->include(mover->profile_);
  }

  ready_.push_back(mover);
  ++unfinished_;
  command.depend_on(*mover, true);
  arrivals_.add(mover->operation_->accesses.front(), *mover);
  access.coherence().arrived(access.location, move.range);
}

void Scheduler::issue(Event& command) {
  Queue& queue = *command.queue_;
  if (!queue.in_order()) poll(queue);
  Timeline& timeline = command.borrowed_ ? *command.borrowed_ : queue.timeline_for(command);
  if (timeline.idle()) busy_timelines_.push_back(timeline);
  command.serial_ = timeline.push(command, command.operation_->concludes);
  command.timeline_ = &timeline;
  command.sequence_ = ++issued_;
  command.stage_ = Event::Stage::issued;
  try {
    give_to_stream(command, timeline);
  } catch (...) {
    // The stream may have some of the work, so the command still ends in its turn.
    fail_with(command, report_exception("issuing a command"));
  }
  command.dependencies_.clear();
  set_status(command, CL_SUBMITTED);
  release_waiters(command);

  if (!command.subscriptions_.empty() || command.outcome_ != CL_COMPLETE ||
      command.type_ == CL_COMMAND_SVM_FREE || queue.application_references() == 0 ||
      awaited_releases_.use_count() > 1) {
    watch(command);
  }
  if (timeline.batch().size() > 0 && !timeline.has_flusher) start_flusher(timeline);
  if (timeline.take_poll_turn()) poll(timeline, command.serial_);
}

void Scheduler::wait_for_dependencies(const Event& command, Timeline& timeline) {
  for (const Event::Link& link : command.dependencies_) {
    const Event& dependency = *link.event;
    Timeline* theirs = dependency.timeline_;
    if (theirs && theirs != &timeline)
      timeline.wait_for(*theirs->mark_for(dependency.serial_).fence);
    // A launch that was held back can have failed only now.
    const bool lost = theirs && theirs->outcome_of(dependency.serial_) != CL_COMPLETE;
    require(!link.carries_failure || (dependency.outcome_ == CL_COMPLETE && !lost),
            dependency_failed, "an event that it waits for has failed");
  }
}

void Scheduler::give_to_stream(Event& command, Timeline& timeline) {
  Queue& queue = *command.queue_;
  Operation& operation = *command.operation_;
  timeline.bus_bytes += operation.bus_bytes;
  wait_for_dependencies(command, timeline);

  if (operation.host_output.size() > 0) {
    host_writes_.begin(operation.host_output, operation.concludes);
    command.writes_host_ = true;
  }
  const bool needs_fence = command.is_move_ || !queue.in_order();
  const bool goes_alone = needs_fence || queue.shares_stream_;
  if (const auto launch = goes_alone ? std::nullopt : operation.plain_launch()) {
    timeline.launch(*launch, command.observed_);
    return note_writes(command);
  }
  StreamHandle stream = timeline.stream();
  if (!command.borrowed_) timeline.begin_timing(command.serial_);
  operation.issue(stream);
  note_writes(command);
  if (!timeline.end_timing(command.serial_) && (needs_fence || command.observed_)) {
    timeline.mark_for(command.serial_, command.blocking_ ? FenceUse::wait : FenceUse::order);
  }
}

void Scheduler::give_to_host(Event& command) {
  if (!command.blocking_) {
    host_work_.post([this, work = Ref(command)] {
      Lock lock(*this);
      if (work->stage_ == Event::Stage::ready_for_host) run_on_host(lock, *work);
    });
  }
  if (!command.operation_->calls_application) host_commands_.insert(&command);
  command.stage_ = Event::Stage::ready_for_host;
  command.dependencies_.clear();
  set_status(command, CL_SUBMITTED);
}

void Scheduler::note_writes(const Event& command) {
  for (const Access& access : command.operation_->accesses) {
    Coherence& coherence = access.coherence();
    if (access.writes) ++access.buffer->storage().writes;
    if (access.writes && !coherence.has_one_copy())
      coherence.written(access.location, access.range);
  }
}

/// The command has failed by itself.
void Scheduler::fail_with(Event& command, cl_int code) {
  if (command.outcome_ != CL_COMPLETE) return;
  doom(command, code);
  if (code == dependency_failed) return;
  command.queue_->unseen_failure_ = true;
  if (!std::exchange(command.queue_->unreported_failure_, true)) {
    context_.report(format("a command failed with {}", error_name(code)));
  }
}

/// Settles that an event will fail, and with it all that wait for it.
void Scheduler::doom(Event& event, cl_int code) {
  if (event.outcome_ != CL_COMPLETE) return;
  event.outcome_ = code;
  for (std::vector<Event*> doomed{&event}; !doomed.empty();) {
    const Event& next = *doomed.back();
    doomed.pop_back();
    for (const auto& [waiter, carries_failure] : next.waiters_) {
      if (!carries_failure || waiter->outcome_ != CL_COMPLETE) continue;
      waiter->outcome_ = dependency_failed;
      doomed.push_back(waiter.get());
    }
  }
}

void Scheduler::end(Event& event) {
  if ((event.observed_ || event.blocking_) && event.queue_->in_order() &&
      std::exchange(event.queue_->unseen_failure_, false)) {
    doom(event, dependency_failed);
  }
  if (is_map(event.type_) && event.outcome_ != CL_COMPLETE) {
    event.operation_->mapping->failed = true;
  }
  if (event.profile_ && event.outcome_ == CL_COMPLETE) {
    event.profile_->resolve(0);
    if (tracing())
      event.queue_->trace_.add(event.queue_->device(), *event.operation_, *event.profile_,
                               event.is_move_);
  }
  if (event.writes_host_) host_writes_.end(event.operation_->concludes);
  if (event.is_move_) {
    const Access& destination = event.operation_->accesses.front();
    arrivals_.remove(destination, event);
    if (event.outcome_ != CL_COMPLETE) {
      destination.coherence().lost(destination.location, destination.range);
    }
  }
  // Before anyone can see the end: an application may then free memory that is still pinned.
  event.operation_.reset();
  event.dependencies_.clear();
  if (event.queue_) {
    event.queue_->remove(event);
    --unfinished_;
  }
  event.timeline_ = nullptr;
  event.stage_ = Event::Stage::ended;
  set_status(event, event.outcome_);
  release_waiters(event);
}

void Scheduler::set_status(Event& event, cl_int status) {
  event.status_.store(status, std::memory_order_release);
  has_news_ = true;
  auto& subscriptions = event.subscriptions_;
  if (subscriptions.empty()) return;

  // Statuses count down to CL_COMPLETE, and failures lie below it.
  std::ranges::stable_sort(subscriptions, std::greater(), &Event::Subscription::status);
  auto due = subscriptions.begin();
  for (; due != subscriptions.end() && due->status >= status; ++due) {
    callbacks_.post(
        [subject = Ref(event), callback = std::move(due->callback),
         told = status < CL_COMPLETE ? status : due->status] { callback(*subject, told); });
  }
  subscriptions.erase(subscriptions.begin(), due);
}

/// The event has been issued or has ended, which may be all that its waiters need.
void Scheduler::release_waiters(Event& event) {
  bool needs_watching = false;
  std::erase_if(event.waiters_, [&](const Event::Link& link) {
    Event& waiter = *link.event;
    if (!meets(event, waiter)) {
      needs_watching |= !waiter.blocking_;
      return false;
    }
    if (--waiter.unmet_dependencies_ == 0) ready_.push_back(link.event);
    return true;
  });
  if (needs_watching) watch(event);
}

}  // namespace clutch
