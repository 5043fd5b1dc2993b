#pragma once

#include <CL/cl.h>

#include <boost/container/small_vector.hpp>
#include <boost/intrusive/list.hpp>
#include <cstdint>
#include <memory>
#include <thread>

#include "base/recycled.h"
#include "queue/event.h"
#include "queue/operation.h"

namespace clutch {

class Timeline;

/// How a marker or a barrier orders the other commands of an out-of-order queue.
struct Ordering {
  /// The command ends only after every command that was enqueued before it.
  bool follows_all = false;
  /// Every command that is enqueued later starts only after this one.
  bool holds_later = false;
};

/// An operation on its way through a queue. The queue's Scheduler owns the command, and uses it
/// under the queue's lock. In some stages, one thread also works on it with no lock held.
struct Command final : boost::intrusive::list_base_hook<>, Recycled<Command> {
  /// This constructor is not defaulted, because value-initialisation would then zero the whole
  /// object first.
  Command() {}

  enum class Stage : std::uint8_t {
    /// The command is waiting for its turn, or for its dependencies.
    parked,
    /// The command is waiting for earlier work of its own queue. If `timeline` is set, the wait
    /// lasts until that timeline has retired `serial`.
    stalled,
    /// One thread is running the operation's prepare().
    preparing,
    /// The command's host work can start, and the first thread to claim the command will do it.
    ready_for_host,
    /// One thread is doing the command's host work.
    running_on_host,
    /// The command has been issued to `timeline`, with the number `serial`.
    on_stream,
    /// The work has ended. One thread has sole use of the command, to finish it and destroy its
    /// operation.
    retiring,
  };

  struct Dependency {
    Ref<Event> event;
    /// Whether the event's failure fails the command too. If not, the dependency only sets an
    /// order.
    bool carries_failure;
    /// True while the command is registered as one of the event's waiters.
    bool is_unmet = false;
  };

  void depend_on(Event& other, bool carries_failure) {
    if (other.status() != CL_COMPLETE) dependencies.push_back({other, carries_failure});
  }
  /// Marks the command as failed. The command still ends in its turn.
  void fail(Outcome failure) {
    outcome = std::move(failure);
    if (operation) operation->note_failure();
    if (event) event->will_fail(outcome);
  }
  /// Null unless the command is profiled.
  Profile* profile() const { return event ? event->profile() : nullptr; }

  cl_command_type type = 0;
  std::unique_ptr<Operation> operation;
  /// Null unless something can observe the command.
  Ref<Event> event;
  /// These are kept until the command ends, because it must not be seen to end before they do.
  boost::container::small_vector<Dependency, 2> dependencies;
  Outcome outcome;

  Stage stage = Stage::parked;
  Route route = Route::none;
  Ordering ordering;
  /// The application can learn the command's outcome, from an event or from a blocking call.
  bool is_reported = false;
  /// A thread is waiting for the command, and will do any host work that it has.
  bool is_blocking = false;
  /// The scheduler added the command, to bring bytes to where another command needs them.
  bool is_move = false;
  /// The command's enqueue call has not returned yet, and will run the application's code if the
  /// command is ready.
  bool is_being_submitted = false;
  bool holds_scratch = false;
  /// Set once a failure has been spread from or through this command: the last command that the
  /// failure reached. A later spread skips to there.
  Command* failure_reaches = nullptr;

  /// The number of unmet dependencies, and the index of the first that may still be unmet.
  std::uint32_t unmet = 0;
  std::uint32_t first_unmet = 0;
  Timeline* timeline = nullptr;
  std::uint64_t serial = 0;
  /// The thread that does the command's host work.
  std::thread::id runner;
};

/// A list that owns its commands.
class CommandList
    : public boost::intrusive::list<Command, boost::intrusive::constant_time_size<true>> {
 public:
  ~CommandList() { clear_and_dispose(std::default_delete<Command>()); }
};

}  // namespace clutch
