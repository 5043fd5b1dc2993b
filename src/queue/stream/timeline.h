#pragma once

#include <cstdint>
#include <deque>
#include <list>

#include "device/device.h"
#include "queue/event.h"
#include "queue/stream/launch_batch.h"

namespace clutch {

/// A stream and the commands in flight on it, numbered in order. Driver events cost time, so only
/// some commands are followed by a fence; the others are known to have ended when a later one has.
///
/// A queue owns it, and the scheduler uses it under its lock.
class Timeline : public ListHook {
 public:
  struct Mark {
    std::uint64_t serial;
    Ref<Fence> fence;
  };

  explicit Timeline(Queue& queue);
  Timeline(Queue& queue, Stream stream);

  Queue& queue() const { return queue_; }
  LaunchBatch& batch() { return batch_; }

  /// The stream, once it has all earlier work.
  StreamHandle stream();
  /// Holds the stream's later work until another stream reaches a fence.
  void wait_for(const Fence& fence);
  /// Gives the stream the newest command's launch, perhaps later and with others. A fence follows
  /// one that is `observed`.
  void launch(const PlainLaunch& launch, bool observed);
  /// Gives the stream the launches that were held back. If it fails, they fail when retired.
  void flush();
  /// CL_COMPLETE, or the code of a failed flush that took this command with it.
  cl_int outcome_of(std::uint64_t serial) const {
    return first_lost_ <= serial && serial <= last_lost_ ? lost_code_ : CL_COMPLETE;
  }

  bool idle() const { return in_flight_.empty(); }
  /// These two need a command in flight.
  Event& oldest() const { return *in_flight_.front(); }
  Event& newest() const { return *in_flight_.back(); }
  std::uint64_t newest_serial() const { return issued_; }
  /// Every command up to this serial has been retired.
  std::uint64_t retired_serial() const { return issued_ - in_flight_.size(); }

  /// Adds the command that the stream was just given, and returns its serial.
  std::uint64_t push(Event& command, bool concludes);
  /// Around the stream's work for a command. They do nothing, and the second returns false, unless
  /// it is profiled. launch() calls them itself.
  void begin_timing(std::uint64_t serial);
  bool end_timing(std::uint64_t serial);
  /// The first fence at or after a command in flight. It records one if there is none.
  const Mark& mark_for(std::uint64_t serial, FenceUse use = FenceUse::order);

  /// Null if there is none.
  const Mark* first_mark() const { return marks_.empty() ? nullptr : &marks_.front(); }

  /// True once for so many commands, when it is time to free what has ended though nobody waits.
  bool take_poll_turn();
  /// The last serial that a fence shows to have ended. It throws if the device has faulted.
  std::uint64_t poll() const;
  Ref<Event> retire_oldest();

  /// Whether the host still has work to do for a command up to this one.
  bool concludes_through(std::uint64_t serial) const {
    return !concluding_.empty() && concluding_.front() <= serial;
  }

  /// A background thread follows the stream until this serial is retired.
  std::uint64_t watched_through = 0;
  bool has_watcher = false;
  /// A background thread flushes launches that the application has left waiting.
  bool has_flusher = false;
  /// When the last profiled command ended.
  std::uint64_t last_profiled_end = 0;
  /// What the commands in flight move between the host and the device.
  std::uint64_t bus_bytes = 0;

 private:
  Event& at(std::uint64_t serial) const { return *in_flight_[serial - retired_serial() - 1]; }
  void launch_alone(std::uint64_t serial, const KeptLaunch& launch, bool observed);
  /// The stream has just been given that command.
  const Mark& add_mark(std::uint64_t serial, FenceUse use);

  Queue& queue_;
  Stream stream_;
  LaunchBatch batch_;
  /// Those that were launched outside a batch's graph.
  std::list<KernelSequence> lone_kernels_;
  std::uint64_t first_held_ = 0;
  bool holds_observed_ = false;
  std::uint64_t timed_serial_ = 0;
  std::uint64_t timed_at_ = 0;
  std::uint64_t first_lost_ = 0;
  std::uint64_t last_lost_ = 0;
  cl_int lost_code_ = CL_COMPLETE;
  std::uint64_t issued_ = 0;
  std::uint64_t polled_at_ = 0;
  std::deque<Ref<Event>> in_flight_;
  std::deque<Mark> marks_;
  std::deque<std::uint64_t> concluding_;
};

}  // namespace clutch
