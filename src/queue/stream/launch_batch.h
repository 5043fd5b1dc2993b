#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <vector>

#include "queue/stream/kernel_sequence.h"

namespace clutch {

/// Gathers a stream's launches while they come faster than the driver takes them one by one, and
/// replays a sequence of kernels that it has seen before as a graph, which costs a fraction as
/// much. Launches that come slowly pass straight through.
///
/// A timeline owns it, and flushes it before the stream gets anything else.
class LaunchBatch {
 public:
  explicit LaunchBatch(Device& device) : device_(device), driver_(device.driver()) {}

  std::size_t size() const { return held_.size(); }
  bool full() const;
  /// When the oldest launch that it holds came, or 0.
  std::uint64_t held_since() const { return held_since_; }

  /// Holds the launch, or returns false: the caller then launches it, and calls launched().
  bool hold(const PlainLaunch& launch);
  void launched();

  /// Launches one of those held, by its index.
  using LaunchOne = std::function<void(std::size_t, const KeptLaunch&)>;
  /// Launches what it holds, and is empty afterwards. If this throws, call clear().
  ///
  /// Only the first `untimed` may go as a graph, as nothing can be recorded inside one. If the ends
  /// of some of those are `awaited`, they do so only if these very launches were brief before.
  void flush(StreamHandle stream, std::size_t untimed, bool awaited, const LaunchOne& launch_one);
  void clear();
  /// Says that the application wants each launch to start at once.
  void slow_down() { pace_ = 0; }

 private:
  struct Sequence : KernelSequence {
    using KernelSequence::KernelSequence;

    /// The launches of the last run that was timed, and its fences until they have been read.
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
