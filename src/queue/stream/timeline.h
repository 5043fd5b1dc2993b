#pragma once

#include <boost/container/static_vector.hpp>
#include <cstdint>
#include <deque>
#include <list>

#include "device/device.h"
#include "queue/command.h"
#include "queue/failure_log.h"
#include "queue/stream/backlog.h"
#include "queue/stream/launch_batch.h"

namespace clutch {

/// A stream and the commands in flight on it, numbered in order. Driver events cost time, so only
/// some commands are followed by a fence. The other commands are known to have ended when a later
/// fence is reached.
///
/// A command is pushed, later reached (the stream has done its work), and then retired. A queue's
/// Scheduler owns the timeline, and uses it under the queue's lock. The timeline therefore never
/// waits for a fence, and never queries a fence that another thread may be waiting for.
class Timeline {
 public:
  struct Mark {
    std::uint64_t serial;
    Ref<Fence> fence;
  };
  using Marks = boost::container::static_vector<Mark, 12>;

  /// What the watcher knows of the timeline (queue/tending.h).
  struct Watch {
    /// Something is waiting for the end of the commands up to this serial.
    std::uint64_t promptly_through = 0;
    /// The commands up to this serial deliver results to the host, which the application may poll
    /// for without calling the API.
    std::uint64_t soon_through = 0;
    /// The serials at the watcher's last visit, and the time at which the timeline last made
    /// progress or something began to wait for it.
    std::uint64_t seen_reached = 0;
    std::uint64_t seen_newest = 0;
    std::uint64_t moved_at = 0;
  };

  Timeline(Device& device, FailureLog& failures, Stream stream);

  LaunchBatch& batch() { return batch_; }
  /// The handle is only for comparisons. Work must go through open_stream().
  StreamHandle handle() const { return stream_.get(); }

  /// Returns the stream for more work, which may take any length of time. The held launches and any
  /// owed fence are issued first.
  StreamHandle open_stream();
  /// Like open_stream(), but for the application's own code. That code may capture a graph on the
  /// stream, so a fence is recorded now, and Clutch need not touch the stream to learn that its
  /// commands have ended.
  StreamHandle share_stream();
  /// Holds the stream's later work until another stream reaches a fence.
  void wait_for(const Fence& fence);
  /// Adds a command, and sets its serial.
  void push(Command& command);
  /// Gives the stream the newest command's work. If `alone` is true, the work is issued at once and
  /// gets a fence of its own. Otherwise a launch may be held back for a batch.
  void issue(Command& command, bool alone);
  /// Notes that the newest command has failed, and that the stream will get no more of its work.
  void abandon_newest();
  /// Gives the stream the launches that were held back. If that fails, so do their commands.
  void flush();

  /// Notes that the newest command's event has completed before its work has ended. A fence will
  /// still follow the work.
  void note_early_end();
  /// The serial of the last command whose event ended early.
  std::uint64_t early_serial() const { return early_; }
  /// Whether the timeline looks idle to the application: either no command is in flight, or the
  /// newest command ended early and few enough are in flight for another to do so.
  bool seems_idle() const;

  bool idle() const { return retired_ == newest_; }
  /// Whether the stream is known to have done all its work.
  bool is_caught_up() const { return reached_ == newest_; }
  /// Whether the stream has unfinished work, and its launches usually wait for the device.
  bool is_behind() const { return !is_caught_up() && backlog_.is_usual(); }
  /// Whether the stream must get no more work for now. A driver blocks the caller when a stream has
  /// too much work, and this limit is well below the driver's.
  bool is_full() const;
  std::uint64_t newest_serial() const { return newest_; }
  std::uint64_t reached_serial() const { return reached_; }
  /// Whether the commands up to this serial have ended.
  bool has_retired(std::uint64_t serial) const { return retired_ >= serial; }
  /// Whether the host still has work to do for a command up to this one.
  bool needs_finish_through(std::uint64_t serial) const {
    return !unfinished_.empty() && unfinished_.front() <= serial;
  }
  /// Returns true once in every `commands_per_poll` commands. The caller then polls the stream, so
  /// that ended commands are freed even if no thread waits.
  bool take_poll_turn();

  /// Returns the first fence at or after a command that is not reached yet, and records a fence if
  /// there is none. If the driver refuses to record it, all the issued commands that are not
  /// reached fail and count as reached, and the result is null.
  const Mark* mark_for(std::uint64_t serial, FenceUse use = FenceUse::order);
  /// The first and the last fence that are not known to be reached, and a few between them.
  Marks sample_marks() const;
  /// Notes that the stream has passed a mark. If `code` is an error, all the newly reached commands
  /// fail, because the driver does not say which of them finished before a fault.
  void note_reached(std::uint64_t serial, cl_int code = CL_COMPLETE);

  /// The oldest command that is reached, or null.
  Command* next_to_retire() const {
    return popped_serial() < reached_ ? in_flight_.front() : nullptr;
  }
  void pop();
  /// Notes that the commands that were popped have been finished.
  void note_retired();

  /// One thread retires commands at a time, so that they are finished and published in order.
  bool is_retiring() const { return retired_ < popped_serial(); }

  /// Set while native work borrows the stream. An out-of-order queue must then
  /// choose another timeline.
  bool is_lent = false;
  /// Set while a background thread has been asked to retire a command that is slow to finish.
  bool has_slow_job = false;
  Watch watch;
  /// The time at which the last profiled command ended. Only the thread that is retiring commands
  /// uses this field.
  std::uint64_t last_profiled_end = 0;
  /// The number of bytes that the commands in flight move between the host and the device.
  std::uint64_t bus_bytes() const { return bus_bytes_; }

 private:
  struct CountedMark : Mark {
    /// The number of pieces of work that the stream had been given, up to and including this fence.
    std::uint64_t submissions;
  };

  std::uint64_t popped_serial() const { return newest_ - in_flight_.size(); }
  Command& at(std::uint64_t serial) const { return *in_flight_[serial - popped_serial() - 1]; }
  void fail_commands(std::uint64_t first, std::uint64_t last, cl_int code);
  void launch_alone(std::uint64_t serial, const KeptLaunch& launch);
  bool prefers_early_start();
  void launch_held();
  void give(Command& command);
  void begin_timing(Command& command);
  void end_work(Command& command);
  void anchor_last_mark();
  void pay_owed_fence();
  const Mark& add_mark(Ref<Fence> fence);

  Device& device_;
  FailureLog& failures_;
  Stream stream_;
  LaunchBatch batch_;
  Backlog backlog_;
  /// The kernels that were launched outside a batch's graph.
  std::list<KernelSequence> lone_kernels_;

  std::deque<Command*> in_flight_;
  std::deque<CountedMark> marks_;
  /// The serials of the commands that the host has yet to finish.
  std::deque<std::uint64_t> unfinished_;
  /// Of these four serials, none is greater than the one above it. The commands after `given_` are
  /// held in the batch.
  std::uint64_t newest_ = 0;
  std::uint64_t given_ = 0;
  std::uint64_t reached_ = 0;
  std::uint64_t retired_ = 0;
  std::uint64_t early_ = 0;
  std::uint64_t polled_at_ = 0;
  std::uint64_t submissions_ = 0;
  std::uint64_t reached_submissions_ = 0;
  std::uint64_t bus_bytes_ = 0;

  /// The first command that has an event and is not followed by a fence yet, or 0. The fence is put
  /// off until other work comes, because a thread that waits before then can record a quicker kind
  /// of fence.
  std::uint64_t owed_from_ = 0;
  /// The number of small uploads in a row at the end of the stream's work.
  unsigned upload_run_ = 0;
  /// The serial of the last timed command, and the host time at which its end was recorded. The
  /// serial is 0 if the stream has waited for a fence since.
  std::uint64_t timed_serial_ = 0;
  std::uint64_t timed_at_ = 0;
};

}  // namespace clutch
