#include "queue/queue.h"

#include <utility>

#include "base/error.h"
#include "queue/context_queues.h"
#include "queue/ops/application_work.h"
#include "queue/tiled_image.h"
#include "queue/waiting.h"
#include "queue/watcher.h"

namespace clutch {
namespace {

/// Throws the failure that an enqueue call must return, if there is one.
void return_failure(const Outcome& outcome, bool blocking) {
  if (!outcome.failed() || (outcome.code == dependency_failed && !blocking)) return;
  if (outcome.code == dependency_failed) {
    if (outcome.cause) outcome.cause->mark_seen();
    fail(outcome.code, "an event that the command waited for, or an earlier command, has failed");
  }
  // One Failure may also stand for earlier commands, which this error does not report.
  if (--outcome.cause->unreturned == 0) outcome.cause->mark_seen();
  fail(outcome.code, "the command failed");
}

/// Appends the events whose end implies the end of every command in the queue. It skips a retiring
/// command that has no event, as it is too late to make one.
void observe_frontier(Scheduler& scheduler,
                      boost::container::small_vector_base<Ref<Event>>& events) {
  scheduler.order().visit_frontier([&](Command& command) {
    if (command.event || command.stage != Command::Stage::retiring) {
      events.emplace_back(scheduler.observe(command));
    }
  });
}

/// Creates streams of the priority in advance, and returns the priority's level. Creating a stream
/// can wait for every running kernel, which an urgent queue's first command should not have to do.
int prepare_streams(Device& device, StreamPriority priority) try {
  const int level = device.driver().priority_level(priority);
  if (level != 0) device.streams().take(level);
  return level;
} catch (const Error& error) {
  fail(CL_OUT_OF_RESOURCES, "there is no stream of that priority: {}", error.what());
}

}  // namespace

/// What is left for an enqueue call to do once the lock is released.
struct Queue::Admitted {
  /// The events of the commands that the call waits for, or that may fail before it returns.
  boost::container::small_vector<Ref<Event>, 1> events;
  bool runs_application = false;
  bool must_be_issued = false;
  Scheduler::Obstacle backlog;
};

Queue::Queue(Context& context, Device& device, cl_command_queue_properties flags,
             std::vector<cl_queue_properties> properties, StreamPriority priority)
    : Object(object_kind),
      context_(context),
      device_(device),
      siblings_(context.part<ContextQueues>()),
      flags_(flags),
      properties_(std::move(properties)),
      failures_(context),
      scheduler_(*this, prepare_streams(device, priority), failures_) {
  // Getting the clock's first anchor blocks, which is better done here than in an enqueue call.
  if (profiles()) device.clock().anchor();
  device.fences().prepare_signals();
  siblings_.add(*this);
}

Queue::Queue(Context& context, Device& device, cl_command_queue_properties flags,
             StreamHandle stream)
    : Queue(context, device, flags, std::vector<cl_queue_properties>()) {
  const Locked lock(*this);
  scheduler_.shares_stream = true;
  scheduler_.timelines().adopt(stream);
}

Queue::~Queue() {
  watcher::forget(*this);
  siblings_.remove(*this);
}

Queue::Locked::Locked(Queue& queue) : queue_(queue) { queue.mutex_.lock(); }

// The analysis does not know that `queue_` is the queue whose lock the constructor took.
Queue::Locked::~Locked() CLUTCH_LOCKING(no_thread_safety_analysis) {
  if (std::exchange(queue_.scheduler_.has_news, false) && queue_.sleepers_ > 0) {
    queue_.changed_.notify_all();
  }
  queue_.mutex_.unlock();
}

void Queue::sleep() {
  ++sleepers_;
  mutex_.wait(changed_);
  --sleepers_;
}

void Queue::set_busy(bool busy) { is_busy_.store(busy, std::memory_order_release); }

std::unique_ptr<Command> Queue::make_command(Submission& submission, bool needs_event) {
  auto command = std::make_unique<Command>();
  command->type = submission.type;
  command->operation = std::move(submission.operation);
  command->ordering = submission.ordering;
  command->is_blocking = submission.blocking;
  command->is_reported = submission.wants_event || submission.blocking;
  if (needs_event || command->is_reported || !in_order() || tracing()) {
    command->event = Event::of(*command, *this);
  }
  if ((submission.wants_event && profiles()) || tracing()) {
    command->event->shared_profile() = std::make_shared<Profile>(device_);
    command->profile()->origin = TracedScope::current();
    device_.clock().keep_fresh(command->profile()->queued);
  }
  return command;
}

Ref<Event> Queue::submit_as_one(std::span<Submission> parts) {
  if (siblings_.has_tiled_images()) [[unlikely]] {
    PartsWithTiledCopies wrapped(device_, parts);
    if (!wrapped.parts().empty()) return submit_chain(wrapped.parts());
  }
  return submit_chain(parts);
}

Ref<Event> Queue::submit_chain(std::span<Submission> parts) {
  boost::container::small_vector<std::unique_ptr<Command>, 1> commands;
  for (Submission& part : parts) {
    std::unique_ptr<Command> command = make_command(part, parts.size() > 1);
    if (commands.empty()) {
      for (Event* dependency : part.wait_list) command->depend_on(*dependency, true);
    } else {
      command->depend_on(*commands.back()->event, true);
      if (command->profile()) command->profile()->include(commands[0]->event->shared_profile());
    }
    commands.push_back(std::move(command));
  }
  // Find out which streams are idle, because an idle stream is the best choice for the command.
  if (!in_order()) poll_all();

  Admitted admitted;
  {
    Deferred deferred;
    const Locked lock(*this);
    for (std::unique_ptr<Command>& command : commands)
      admit(std::move(command), admitted, deferred);
  }
  if (admitted.backlog.timeline) wait_through(*admitted.backlog.timeline, admitted.backlog.serial);
  if (admitted.events.empty()) return nullptr;

  const bool blocking = parts.back().blocking;
  Event& last = *admitted.events.back();
  if (admitted.runs_application) run_if_ready(last);
  if (blocking) {
    send_held_waits();
    wait_until_ended(last);
  }
  if (admitted.must_be_issued) wait_until_issued(last);
  for (const Ref<Event>& event : admitted.events) return_failure(event->outcome(), blocking);
  return std::move(admitted.events.back());
}

void Queue::admit(std::unique_ptr<Command> owned, Admitted& admitted, Deferred& deferred) {
  const Operation& operation = *owned->operation;
  // Account for any work that the application has put on the shared stream. A plain launch needs no
  // such step, because it goes straight onto the stream, behind whatever is there.
  if (scheduler_.shares_stream && !(operation.accesses.empty() && operation.plain_launch())) {
    follow_foreign_work(deferred);
  }
  admitted.runs_application = owned->is_being_submitted = operation.borrows_stream;
  admitted.must_be_issued = scheduler_.shares_stream;
  // This reference also shows the scheduler that the event is observed.
  if (owned->event) admitted.events.push_back(owned->event);
  const bool has_event = bool(owned->event);
  Command& command = scheduler_.admit(std::move(owned), deferred);
  admitted.backlog = scheduler_.backlog(command);
  if (has_event) return;

  using Stage = Command::Stage;
  const bool is_about_to_run = command.stage == Stage::preparing ||
                               command.stage == Stage::running_on_host ||
                               command.is_being_submitted;
  const bool is_pending = command.stage != Stage::on_stream && command.stage != Stage::retiring;
  if (is_about_to_run || command.outcome.failed() || (admitted.must_be_issued && is_pending)) {
    admitted.events.emplace_back(scheduler_.observe(command));
  }
}

void Queue::follow_foreign_work(Deferred& deferred) {
  auto command = std::make_unique<Command>();
  command->type = CL_COMMAND_MARKER;
  command->operation = std::make_unique<ForeignWork>();
  scheduler_.admit(std::move(command), deferred);
}

void Queue::hold_wait(UserEvent& gate) {
  const Locked lock(*this);
  // Drop the gates that have been opened by threads that were waiting on other queues.
  std::erase_if(gates_, [](const Ref<UserEvent>& each) { return each->has_ended(); });
  gates_.emplace_back(gate);
  has_held_waits_ = true;
}

void Queue::open_gates() {
  std::vector<Ref<UserEvent>> gates;
  {
    const Locked lock(*this);
    gates.swap(gates_);
    has_held_waits_ = false;
  }
  for (const Ref<UserEvent>& gate : gates) gate->set(CL_COMPLETE);
}

void Queue::flush() {
  send_held_waits();
  const Locked lock(*this);
  for (Timeline& timeline : scheduler_.timelines()) {
    timeline.flush();
    timeline.batch().slow_down();
  }
}

void Queue::finish() {
  send_held_waits();
  boost::container::small_vector<Ref<Event>, 1> events;
  {
    Deferred deferred;
    const Locked lock(*this);
    if (scheduler_.shares_stream) follow_foreign_work(deferred);
    observe_frontier(scheduler_, events);
    // If the newest command is retiring without an event, it is too late to give it one. It is in
    // the next group of commands to complete, so wait for that group.
    const std::uint64_t completions = scheduler_.completions();
    while (events.empty() && scheduler_.retiring() > 0 && scheduler_.completions() == completions) {
      sleep();
    }
  }
  for (const Ref<Event>& event : events) wait_until_ended(*event);
  // One of those events may belong to a write that ended early, and whose work is still in flight.
  if (const Scheduler::Obstacle early = early_writes(); early.timeline) {
    wait_through(*early.timeline, early.serial);
  }
  require(!failures_.take_report(), CL_OUT_OF_RESOURCES, "a command in the queue has failed");
}

StreamHandle Queue::share_stream() {
  Ref<Event> newest;
  StreamHandle stream = nullptr;
  {
    const Locked lock(*this);
    scheduler_.shares_stream = true;
    stream = scheduler_.timelines().only().share_stream();
    CommandList& commands = scheduler_.order().commands();
    if (scheduler_.order().current() && commands.back().stage != Command::Stage::retiring) {
      newest = scheduler_.observe(commands.back());
    }
  }
  if (newest) wait_until_issued(*newest);
  return stream;
}

}  // namespace clutch
