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

/// What a command means for the others of an out-of-order queue.
struct Ordering {
  /// It ends after all that the queue held before it.
  bool follows_all = false;
  /// All later commands start after it.
  bool holds_later = false;
};

/// An operation on its way through a queue. The queue's Scheduler owns it, and uses it under the
/// queue's lock. The stages say when one thread also works on it with no lock held.
struct Command final : boost::intrusive::list_base_hook<>, Recycled<Command> {
  /// Value-initialising would clear the whole of it first.
  Command() {}

  enum class Stage : std::uint8_t {
    /// Waiting for its turn, or for dependencies.
    parked,
    /// Waiting for its own queue's earlier work: until `timeline` has retired `serial`, if known.
    stalled,
    /// One thread is preparing its operation.
    preparing,
    /// For the first host thread that claims it.
    ready_for_host,
    /// One thread is doing its work.
    running_on_host,
    /// On a timeline, as `serial`.
    on_stream,
    /// Its work is over. One thread has it to itself, to finish it and destroy its operation.
    retiring,
  };

  struct Dependency {
    Ref<Event> event;
    /// If not, it only sets an order.
    bool carries_failure;
    /// The command is among the event's waiters.
    bool is_unmet = false;
  };

  void depend_on(Event& other, bool carries_failure) {
    if (other.status() != CL_COMPLETE) dependencies.push_back({other, carries_failure});
  }
  /// Settles that the command fails. It still ends in its turn.
  void fail(Outcome failure) {
    outcome = std::move(failure);
    if (operation) operation->note_failure();
    if (event) event->will_fail(outcome);
  }
  /// Null unless it is profiled.
  Profile* profile() const { return event ? event->profile() : nullptr; }

  cl_command_type type = 0;
  std::unique_ptr<Operation> operation;
  /// Null unless something can observe the command.
  Ref<Event> event;
  /// They are kept to the end, as the command must not be seen to end before they do.
  boost::container::small_vector<Dependency, 2> dependencies;
  Outcome outcome;

  Stage stage = Stage::parked;
  Route route = Route::none;
  Ordering ordering;
  /// The application can learn its outcome, from an event or from a blocking call.
  bool is_reported = false;
  /// A thread is waiting for it, and will do the host's part.
  bool is_blocking = false;
  /// The scheduler made it, to bring bytes to another command.
  bool is_move = false;
  /// Its enqueue call has yet to return, and will run the application's code if that is ready.
  bool is_being_submitted = false;
  bool holds_scratch = false;
  /// Once its failure has been spread: the last of the commands behind it that this reached.
  Command* failure_reaches = nullptr;

  /// The number of dependencies that are unmet, and the first that may be.
  std::uint32_t unmet = 0;
  std::uint32_t first_unmet = 0;
  Timeline* timeline = nullptr;
  std::uint64_t serial = 0;
  /// The thread that does its host work.
  std::thread::id runner;
};

/// Owns the commands in it.
class CommandList
    : public boost::intrusive::list<Command, boost::intrusive::constant_time_size<true>> {
 public:
  ~CommandList() { clear_and_dispose(std::default_delete<Command>()); }
};

}  // namespace clutch
