#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <vector>

#include "queue/stream/kernel_sequence.h"

namespace clutch {

/// Gathers a stream's launches while they come faster than the driver can take them one by one. A
/// sequence of kernels that recurs is replayed as a graph, at a fraction of the cost. Launches that
/// come slowly pass straight through.
///
/// A timeline owns the batch, and flushes it before the stream gets any other work.
class LaunchBatch {
 public:
  explicit LaunchBatch(Device& device) : device_(device), driver_(device.driver()) {}

  std::size_t size() const { return held_.size(); }
  bool full() const;
  /// The host time at which the oldest held launch arrived, or 0 if the batch is empty.
  std::uint64_t held_since() const { return held_since_; }

  /// Holds the launch, or returns false: the caller then launches it, and calls launched().
  bool hold(const PlainLaunch& launch);
  void launched();

  /// Issues one held launch, which is given with its index in the batch.
  using LaunchOne = std::function<void(std::size_t, const KeptLaunch&)>;
  /// Issues all the held launches, and empties the batch. After an exception, the caller
  /// must call clear().
  ///
  /// Only the first `untimed` launches may go into a graph, because no fence can be recorded inside
  /// a graph. `awaited` says that the application watches for the end of some of those launches.
  /// They then go into a graph only if the same launches were brief when they were last timed.
  void flush(StreamHandle stream, std::size_t untimed, bool awaited, const LaunchOne& launch_one);
  void clear();
  /// Stops gathering until launches come quickly again. A flush of the queue calls this, because
  /// the application then wants its launches to start at once.
  void slow_down() { pace_ = 0; }

 private:
  struct Sequence : KernelSequence {
    using KernelSequence::KernelSequence;

    /// The launches of the last timed run. The two fences enclose that run, and are kept until its
    /// duration has been read.
    std::vector<KeptLaunch> timed;
    Ref<Fence> began;
    Ref<Fence> ended;
    bool was_brief = false;
  };

  bool repeats_timed(const Sequence& sequence) const;
  bool is_brief(Sequence& sequence) const;
  void launch_held(StreamHandle stream, bool awaited, const LaunchOne& launch_one);

  Device& device_;
  Driver& driver_;
  /// Rises with each launch that closely follows another, and drops with each that does not.
  int pace_ = 0;
  std::uint64_t last_added_ = 0;
  std::vector<KeptLaunch> held_;
  std::uint64_t held_since_ = 0;
  std::list<Sequence> sequences_;
};

}  // namespace clutch
