#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "queue/queue_order.h"
#include "queue/stream/timelines.h"
#include "queue/tending.h"

namespace clutch {

/// The state that a queue's lock guards, and the rules that take commands from stage to stage. The
/// Queue owns the Scheduler, and calls it only under that lock. Work that is slow, or that concerns
/// another queue, is left in a Deferred, which calls back through the Queue.
///
/// A stream only ever receives work that can finish with no further action by the host. A command
/// that is ready is issued at once, on the calling thread, and any other is parked. There is no
/// scheduling thread: the thread that learns of a command's end starts the commands that waited for
/// it.
class Scheduler {
 public:
  using Commands = boost::container::small_vector<Command*, 8>;

  /// What holds a command up, which tells a waiting thread how to help. If no field is set, the
  /// thread can only sleep.
  struct Obstacle {
    /// An event that must end first.
    Event* dependency = nullptr;
    /// A timeline that must retire `serial` first.
    Timeline* timeline = nullptr;
    std::uint64_t serial = 0;
    /// A command whose host work must be done first. The work is either ready or in progress.
    Command* host_work = nullptr;
  };

  Scheduler(Queue& queue, int priority_level, FailureLog& failures);

  QueueOrder& order() { return order_; }
  Timelines& timelines() { return timelines_; }
  Tending& tending() { return tending_; }
  /// The application has the stream, and may put work of its own there.
  bool shares_stream = false;
  /// Set whenever a sleeping thread may find something new to do.
  bool has_news = false;
  /// The number of commands in Stage::retiring, and the number of calls of complete() so far.
  std::uint64_t retiring() const { return retiring_; }
  std::uint64_t completions() const { return completions_; }

  // scheduler.cpp: from the queue to a stream or a host thread.

  /// Adds a command to the queue, and starts it if it is ready. The returned reference is valid
  /// until the lock is released.
  Command& admit(std::unique_ptr<Command> command, Deferred& deferred);
  /// Notes that the command's dependency at `index` is met, and goes on if that was the last one.
  void wake(Command& command, std::uint32_t index, Deferred& deferred);
  /// Resumes a command whose prepare() has returned. `code` is CL_COMPLETE, or the failure.
  void end_preparation(Command& command, cl_int code, Deferred& deferred);
  /// Returns the command's event, and creates it if there is none. No other thread may be retiring
  /// the command.
  Event& observe(Command& command);
  /// Provides what the callbacks and waiters of the command's event need (see Event::Needs).
  void serve(Command& command, Deferred& deferred);
  /// Returns the work that the enqueue call should wait for, if any, so that commands do not pile
  /// up without bound.
  Obstacle backlog(const Command& newest);

  // scheduler_ending.cpp: from a stream or a host thread to the command's end.

  /// Gives a command that is ready for the host to this thread.
  void claim(Command& command);
  /// Ends a command's host work. Returns true if this thread must now retire the command, and false
  /// if the command is on a stream.
  bool end_host_work(Command& command, cl_int code, Deferred& deferred);
  /// Takes the timeline's oldest commands that can end now, for this thread to finish. Unless
  /// `may_block` is set, a command that finishes slowly is left to a background thread.
  Commands take_retirable(Timeline& timeline, bool may_block, Deferred& deferred);
  /// Completes the events of finished commands, in order, and moves the commands to `ended`.
  void complete(const Commands& commands, CommandList& ended, Deferred& deferred);
  Obstacle obstacle_to(Command& command);

 private:
  /// What a parked command needs of its dependencies.
  enum class Need : std::uint8_t {
    /// A Position for each dependency, so that the command's stream can do the waiting.
    position,
    end,
  };

  void start_ready(Deferred& deferred);
  void start(Command& command, Deferred& deferred);
  bool try_to_start(Command& command, Deferred& deferred);
  bool add_moves(Command& command);
  void start_on_stream(Command& command, Deferred& deferred);
  bool park(Command& command, Need need, Deferred& deferred);
  bool wait_for_all(Command& command, Deferred& deferred);
  void stall(Command& command, Timeline* timeline, std::uint64_t serial);
  bool take_scratch(Command& command);
  Command* running_scratch_holder() const;
  Situation situation_of(const Command& command);
  bool is_ahead(const Event& event) const;
  void take_failure(Command& command, const Command::Dependency& dependency);
  void fail(Command& command, Outcome outcome);
  void issue(Command& command, Timeline& timeline, Deferred& deferred);
  bool may_end_early(const Command& command);
  void end_early(Command& command, Deferred& deferred);
  bool publish_position(Command& command, Deferred& deferred);
  void give_to_host(Command& command, Deferred& deferred);
  void pass_turn(Command& command);

  void begin_retiring(Command& command);
  bool awaits_dependencies(Command& command, Deferred& deferred);
  void restart_stalled(Deferred& deferred);
  Obstacle obstacle_on(Timeline& timeline, std::uint64_t serial);

  Queue& queue_;
  FailureLog& failures_;
  /// The queue lives while it has commands, though the application may have released it.
  Ref<Queue> self_;
  QueueOrder order_;
  Timelines timelines_;
  Tending tending_;
  /// Parked commands that have their turn, and no unmet dependency.
  std::deque<Command*> ready_;
  std::deque<Command*> stalled_;
  std::vector<Command*> scratch_holders_;
  std::uint64_t retiring_ = 0;
  std::uint64_t completions_ = 0;
};

}  // namespace clutch
