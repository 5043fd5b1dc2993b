#pragma once

#include <CL/cl.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/log.h"
#include "base/mutex.h"
#include "base/object.h"
#include "device/context.h"
#include "queue/event.h"
#include "queue/failure_log.h"
#include "queue/queue_trace.h"
#include "queue/scheduler.h"
#include "queue/waiting.h"

namespace clutch {

class ContextQueues;

struct Submission {
  cl_command_type type;
  std::unique_ptr<Operation> operation;
  std::span<Event* const> wait_list;
  bool wants_event = false;
  bool blocking = false;
  Ordering ordering;
};

/// A command queue. It consists of a lock, the Scheduler that the lock guards, and the steps that
/// run with the lock released. Any thread may call a queue, and must keep it alive during the call.
///
/// Locks are taken in the order queue, storage, leaf, and no thread ever holds two queues' locks.
class Queue : public Object {
 public:
  static constexpr ObjectKind object_kind = ObjectKind::queue;

  /// `properties` is kept as the application gave it.
  Queue(Context& context, Device& device, cl_command_queue_properties flags,
        std::vector<cl_queue_properties> properties,
        StreamPriority priority = StreamPriority::usual);
  /// Creates an in-order queue over a stream that the application continues to own.
  Queue(Context& context, Device& device, cl_command_queue_properties flags, StreamHandle stream);
  ~Queue() override;

  Context& context() const { return *context_; }
  Device& device() const { return device_; }
  ContextQueues& siblings() const { return siblings_; }
  cl_command_queue_properties flags() const { return flags_; }
  const std::vector<cl_queue_properties>& properties() const { return properties_; }
  bool in_order() const { return (flags_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }
  bool profiles() const { return (flags_ & CL_QUEUE_PROFILING_ENABLE) != 0; }
  /// Whether the queue had unfinished commands a moment ago.
  bool is_busy() const { return is_busy_.load(std::memory_order_acquire); }

  // queue.cpp: the application's calls.

  /// Enqueues a command, and returns its event, which may be null unless `wants_event` is set.
  /// Throws if the command fails at once, or if it is blocking and fails at all.
  Ref<Event> submit(Submission submission) { return submit_as_one({&submission, 1}); }
  /// Enqueues the parts as a chain, with no other command between them. Only the first part's wait
  /// list is used, and the last part's event covers them all.
  Ref<Event> submit_as_one(std::span<Submission> parts);
  /// Sends the device the launches that were held back for a batch, and the held semaphore waits.
  void flush();
  /// Holds back a wait for an external semaphore, by keeping its gate shut until the next flush.
  void hold_wait(UserEvent& gate);
  /// Releases the held semaphore waits. Every blocking call does this, as it implies a flush (see
  /// clFlush).
  void send_held_waits() {
    if (has_held_waits_.load(std::memory_order_acquire)) [[unlikely]] {
      open_gates();
    }
  }
  /// Waits for all the queue's commands. Throws if one has failed and no call has reported it.
  void finish();
  /// Returns an in-order queue's stream, for the application to put work on. From now on, each
  /// command is on the stream when its call returns, and follows the work that is already there.
  StreamHandle share_stream();

  // queue_progress.cpp: the calls of the rest of queue/. Each event must belong to this queue.

  struct Help {
    /// An event that must end first.
    Ref<Event> dependency;
    /// True if the event depends on host work that the calling thread is itself in the middle of.
    bool gave_up = false;
  };
  /// Takes one step towards the end of an event that the goal depends on. The step may block.
  Help help(Event& event, const Goal& goal);
  /// Retires the event's command if the device has finished it.
  void refresh(Event& event, Deferred& deferred);
  /// Call this when the event has a new callback or waiter, which may need a fence or the watcher.
  void expedite(Event& event, Deferred& deferred);
  /// Makes the event's command also wait for `other`. A user event must be holding the command
  /// back.
  void add_dependency(Event& event, Event& other);
  /// Makes sure that the commands in flight are retired when they end, and so release what they
  /// hold.
  void reclaim(bool promptly);
  /// Appends to `events` the event of each chosen command that is not already retiring. Returns the
  /// number of unfinished commands in the queue.
  std::size_t observe(const std::function<bool(const Command&)>& is_chosen,
                      std::vector<Ref<Event>>& events);
  /// If another thread is retiring commands, waits until some of them have ended, and returns true.
  bool wait_for_retirement();
  /// Waits until the device has the bytes of the writes whose events ended early.
  void wait_for_early_ends();
  /// The watcher's visit: see Tending::visit().
  std::uint64_t tend(bool only_prompt);

  // The steps that the Scheduler leaves in a Deferred. No lock is held.

  void wake(Command& command, std::uint32_t index, Deferred& deferred);
  void prepare(Command& command, Deferred& deferred);
  void run_if_ready(Event& event);
  void run_on_host(Command& command, Deferred& deferred);
  void poll(Timeline& timeline, const Timeline::Marks& marks, Deferred& deferred);
  void end_commands(Scheduler::Commands commands, Deferred& deferred, bool may_block = false);

  // The Scheduler calls these under the lock.

  void retire_later(Timeline& timeline, Deferred& deferred);
  void retire_slowly(Timeline& timeline, Deferred& deferred);
  void set_busy(bool busy);
  void note_early_end() { may_have_early_writes_.store(true, std::memory_order_release); }

 private:
  /// Holds the queue's lock. Commands that were accepted must be able to end, so small allocations
  /// fall back on the reserve meanwhile.
  class CLUTCH_LOCKING(scoped_lockable) Locked {
   public:
    explicit Locked(Queue& queue) CLUTCH_LOCKING(acquire_capability(queue.mutex_));
    Locked(Queue& queue, std::adopt_lock_t) CLUTCH_REQUIRES(queue.mutex_) : queue_(queue) {}
    ~Locked() CLUTCH_LOCKING(release_capability());
    Locked(const Locked&) = delete;
    Locked& operator=(const Locked&) = delete;

   private:
    Queue& queue_;
    HeldLog held_log_;
    NoCallbacksHere no_callbacks_;
    MustNotFail must_not_fail_;
  };

  struct Admitted;

  std::unique_ptr<Command> make_command(Submission& submission, bool needs_event);
  void admit(std::unique_ptr<Command> command, Admitted& admitted, Deferred& deferred)
      CLUTCH_REQUIRES(mutex_);
  void follow_foreign_work(Deferred& deferred) CLUTCH_REQUIRES(mutex_);
  void open_gates();
  Ref<Event> submit_chain(std::span<Submission> parts);
  /// The last write that ended early, if it may still be in flight.
  Scheduler::Obstacle early_writes();
  void poll_all();
  /// Releases the lock, and sleeps until another thread has changed the scheduler's state.
  void sleep() CLUTCH_REQUIRES(mutex_);
  void wait_through(Timeline& timeline, std::uint64_t serial);
  void wait_for_mark(Timeline& timeline, const Timeline::Mark& mark, std::uint64_t bus_bytes,
                     Deferred& deferred);
  void retire(Timeline& timeline, std::uint64_t reached, cl_int code, bool may_block,
              Deferred& deferred);

  const Ref<Context> context_;
  Device& device_;
  ContextQueues& siblings_;
  const cl_command_queue_properties flags_;
  const std::vector<cl_queue_properties> properties_;
  std::atomic<bool> is_busy_ = false;
  std::atomic<bool> has_held_waits_ = false;
  /// Changed only under the lock. While it is false, early_writes() need not take the lock.
  std::atomic<bool> may_have_early_writes_ = false;
  FailureLog failures_;
  QueueTrace trace_;

  Mutex mutex_;
  Scheduler scheduler_ CLUTCH_GUARDED_BY(mutex_);
  unsigned sleepers_ CLUTCH_GUARDED_BY(mutex_) = 0;
  std::condition_variable changed_;
  std::vector<Ref<UserEvent>> gates_ CLUTCH_GUARDED_BY(mutex_);
};

}  // namespace clutch
