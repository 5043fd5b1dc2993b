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
/// some commands are followed by a fence; the others are known to have ended when a later one has.
///
/// A command is pushed, later reached (the stream has done its work), and then retired. A queue's
/// Scheduler owns the timeline, and uses it under the queue's lock. Nothing here waits for a fence
/// or asks about one that others may wait for.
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
    /// The commands up to this serial have results for the host, which it may look for unasked.
    std::uint64_t soon_through = 0;
    /// The serials at the last visit, and when the timeline last moved or was asked about.
    std::uint64_t seen_reached = 0;
    std::uint64_t seen_newest = 0;
    std::uint64_t moved_at = 0;
  };

  Timeline(Device& device, FailureLog& failures, Stream stream);

  LaunchBatch& batch() { return batch_; }
  /// Only for comparing.
  StreamHandle handle() const { return stream_.get(); }

  /// The stream, once it has all earlier work, for work of any length.
  StreamHandle open_stream();
  /// The same, for the application's code. That may capture a graph there, so this leaves nobody a
  /// reason to record a fence or to ask about the stream.
  StreamHandle share_stream();
  /// Holds the stream's later work until another stream reaches a fence.
  void wait_for(const Fence& fence);
  /// Adds a command, and sets its serial.
  void push(Command& command);
  /// Gives the stream the newest command's work. Unless it goes `alone` with a fence of its own, a
  /// launch may be held back to go with others.
  void issue(Command& command, bool alone);
  /// The newest command has failed, and the stream has whatever part of it that it will get.
  void abandon_newest();
  /// Gives the stream the launches that were held back. If that fails, so do their commands.
  void flush();

  /// The newest command's event has ended, though its work has not. A fence will follow it.
  void note_early_end();
  /// The last such command.
  std::uint64_t early_serial() const { return early_; }
  /// Whether all that is in flight has been seen to end, and there is room for more of that.
  bool seems_idle() const;

  bool idle() const { return retired_ == newest_; }
  /// Whether the stream is known to have done all its work.
  bool is_caught_up() const { return reached_ == newest_; }
  /// Whether the stream has unfinished work, and its launches usually wait for the device.
  bool is_behind() const { return !is_caught_up() && backlog_.is_usual(); }
  /// A driver blocks the caller when a stream has too much work. This is true well before that.
  bool is_full() const;
  std::uint64_t newest_serial() const { return newest_; }
  std::uint64_t reached_serial() const { return reached_; }
  /// Whether the commands up to this serial have ended.
  bool has_retired(std::uint64_t serial) const { return retired_ >= serial; }
  /// Whether the host still has work to do for a command up to this one.
  bool needs_finish_through(std::uint64_t serial) const {
    return !unfinished_.empty() && unfinished_.front() <= serial;
  }
  /// True once for so many commands, when it is time to free what has ended though nobody waits.
  bool take_poll_turn();

  /// The first fence at or after a command that is not reached. It records one if there is none.
  /// If the driver refuses, this fails all those commands, counts them as reached and gives null.
  const Mark* mark_for(std::uint64_t serial, FenceUse use = FenceUse::order);
  /// The first and the last fence that are not known to be reached, and a few between them.
  Marks sample_marks() const;
  /// The stream has passed a mark. After a fault nobody can say which commands had finished.
  void note_reached(std::uint64_t serial, cl_int code = CL_COMPLETE);

  /// The oldest command that is reached, or null.
  Command* next_to_retire() const {
    return popped_serial() < reached_ ? in_flight_.front() : nullptr;
  }
  void pop();
  /// The commands that were popped have been finished.
  void note_retired();

  /// One thread retires commands at a time, so that they are finished and published in order.
  bool is_retiring() const { return retired_ < popped_serial(); }

  /// Native work has the stream, and so an out-of-order queue must choose another.
  bool is_lent = false;
  /// A background thread has been asked to finish a command that takes long.
  bool has_slow_job = false;
  Watch watch;
  /// When the last profiled command ended. It belongs to the thread that is retiring.
  std::uint64_t last_profiled_end = 0;
  /// What the commands in flight move between the host and the device.
  std::uint64_t bus_bytes() const { return bus_bytes_; }

 private:
  struct CountedMark : Mark {
    /// The stream had been given this many pieces of work by then.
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
  /// Serials, none greater than the one above it. The commands after given_ are held in the batch.
  std::uint64_t newest_ = 0;
  std::uint64_t given_ = 0;
  std::uint64_t reached_ = 0;
  std::uint64_t retired_ = 0;
  std::uint64_t early_ = 0;
  std::uint64_t polled_at_ = 0;
  std::uint64_t submissions_ = 0;
  std::uint64_t reached_submissions_ = 0;
  std::uint64_t bus_bytes_ = 0;

  /// The first observed command that no fence follows yet, or 0. Its fence is put off until other
  /// work comes, since a thread that waits for it first can record a quicker kind.
  std::uint64_t owed_from_ = 0;
  /// The small uploads that the stream was given last, in a row.
  unsigned upload_run_ = 0;
  /// The last command that was timed and when, or 0 if the stream has had other work since.
  std::uint64_t timed_serial_ = 0;
  std::uint64_t timed_at_ = 0;
};

}  // namespace clutch
