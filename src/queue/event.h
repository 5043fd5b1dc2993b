#pragma once

#include <CL/cl.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/mutex.h"
#include "base/object.h"
#include "base/trace.h"
#include "device/context.h"
#include "queue/deferred.h"
#include "queue/outcome.h"
#include "queue/profile.h"

namespace clutch {

struct Command;
class Queue;
class Scheduler;

/// The visible side of a command: its status, its times, and where on a stream it ends. A command
/// has an event only if something can observe it. Any thread may use an event, and its lock is a
/// leaf.
class Event : public Object {
 public:
  static constexpr ObjectKind object_kind = ObjectKind::event;
  using Callback = std::function<void(Event& event, cl_int status)>;

  /// A point on a stream, which other streams of the command's device and its peers can wait for.
  struct Position {
    Ref<Fence> fence;
    /// Only for comparing positions: on the same timeline, a higher serial is later.
    const void* timeline = nullptr;
    std::uint64_t serial = 0;
  };

  /// A command that depends on the event. The event wakes it once, and it stays alive until then.
  struct Waiter {
    Queue* queue;
    Command* command;
    /// The index of this event among the command's dependencies.
    std::uint32_t index;
    /// The command can go on once the event has a Position, and need not wait for the event's end.
    bool takes_position;
    /// A thread is blocked on the command, and that thread will drive this event to its end.
    bool is_blocking;
  };

  /// What the event's callbacks and waiters still need from its queue: a published Position, or
  /// prompt notice of the end.
  struct Needs {
    bool position = false;
    bool prompt_end = false;
  };

  /// Creates the event of a command.
  static Ref<Event> of(Command& command, Queue& queue);
  ~Event() override;

  Context& context() const;
  /// Null for a user event.
  Queue* queue() const { return queue_.get(); }
  cl_command_type type() const { return type_; }

  /// The last known status. Unlike query(), this does not ask the device.
  cl_int status() const { return status_.load(std::memory_order_acquire); }
  bool has_ended() const { return status() <= CL_COMPLETE; }
  /// A failure shows here as soon as it is known, which may be before the event ends.
  Outcome outcome() const;
  /// Null unless the command is profiled. Read the times only once the event is complete.
  Profile* profile() const { return profile_.get(); }

  // The application's calls. A failure that these return counts as reported.

  /// Brings the status up to date, without waiting.
  cl_int query();
  /// Waits for the event to end, and returns its final status.
  cl_int wait();
  /// Runs the callback once, on another thread, when the event reaches or passes `status` (see
  /// clSetEventCallback).
  void subscribe(cl_int status, Callback callback);

  // The calls of the commands that depend on the event.

  /// Runs a job of Clutch's own in the background, once the command is on a stream or has ended.
  /// The job does not wait behind the application's callbacks.
  void when_issued(Callback job);
  /// Registers a waiter. Returns false, and registers nothing, if the waiter need not wait.
  bool add_waiter(const Waiter& waiter);
  /// The position has a fence only from publish() until the event ends.
  Position position() const;

  // The calls of the event's own queue.

  /// The event's command, or null once the event has ended. The Scheduler parameter proves that the
  /// caller holds the queue's lock.
  Command*& command(const Scheduler& /*locked*/) { return command_; }
  /// Whether anything other than its own command holds the event or listens to it.
  bool is_observed() const { return !unshared() || has_listeners_; }
  Needs needs() const;
  std::shared_ptr<Profile>& shared_profile() { return profile_; }
  /// Drops the profile if nobody can read it any more, because resolving times costs driver calls.
  void drop_unread_profile() {
    if (profile_ && profile_.use_count() == 1 && !is_observed() && !tracing()) profile_.reset();
  }
  /// Advances the status to CL_SUBMITTED or CL_RUNNING.
  void advance(cl_int status);
  void publish(const Position& position, Deferred& deferred);
  void will_fail(const Outcome& outcome);
  /// Ends the event, with the failure from will_fail() if there is one.
  void complete(Deferred& deferred);

 protected:
  Event(Command& command, Queue& queue);
  Event(Context& context, cl_command_type type);

 private:
  struct Subscription {
    cl_int status;
    Callback callback;
    bool is_internal = false;
  };

  cl_int report_status();
  void add(Subscription subscription);
  void post(Subscription subscription) CLUTCH_REQUIRES(mutex_);
  void post_reached() CLUTCH_REQUIRES(mutex_);
  static void wake(const Waiter& waiter, Deferred& deferred);

  /// A command's event has a queue, and a user event only a context.
  const Ref<Context> context_;
  const Ref<Queue> queue_;
  const cl_command_type type_;
  Command* command_ = nullptr;
  std::shared_ptr<Profile> profile_;

  std::atomic<cl_int> status_;
  /// Set once the event has had a callback, a waiter or a position. Until then, a change of status
  /// need not take the lock.
  std::atomic<bool> has_listeners_ = false;
  std::atomic<bool> will_fail_ = false;

  mutable Mutex mutex_;
  Outcome outcome_ CLUTCH_GUARDED_BY(mutex_);
  Position position_ CLUTCH_GUARDED_BY(mutex_);
  std::vector<Waiter> waiters_ CLUTCH_GUARDED_BY(mutex_);
  std::vector<Subscription> subscriptions_ CLUTCH_GUARDED_BY(mutex_);
  /// The callbacks for this status, and for all earlier ones, have been posted.
  cl_int posted_status_ CLUTCH_GUARDED_BY(mutex_) = CL_QUEUED;
  Needs needs_ CLUTCH_GUARDED_BY(mutex_);
};

/// An event with no queue. The application ends one of type CL_COMMAND_USER, and Clutch ends those
/// of other types.
class UserEvent final : public Event {
 public:
  explicit UserEvent(Context& context, cl_command_type type = CL_COMMAND_USER)
      : Event(context, type) {}

  /// Ends the event, and starts the commands that were waiting for it. Returns false if the event
  /// had been set already.
  bool set(cl_int status);
  void sleep_until_set();

  /// For a semaphore's gate: names the signal command that opens the gate by being issued.
  void set_opener(Event& signal);
  Ref<Event> opener();

 private:
  std::atomic<bool> is_claimed_ = false;
  Mutex sleep_mutex_;
  std::condition_variable ended_;
  Ref<Event> opener_ CLUTCH_GUARDED_BY(sleep_mutex_);
};

}  // namespace clutch
