#pragma once

#include <cstdint>
#include <list>

#include "queue/stream/timeline.h"

namespace clutch {

/// A queue's timelines, which are made as the queue needs them. They are used under
/// the queue's lock.
class Timelines {
 public:
  Timelines(Device& device, int priority_level, FailureLog& failures)
      : device_(device), priority_level_(priority_level), failures_(failures) {}

  auto begin() { return all_.begin(); }
  auto end() { return all_.end(); }

  /// Makes the application's stream the only stream of an in-order queue.
  void adopt(StreamHandle stream) { add(Stream(stream, {nullptr})); }
  /// The one timeline of an in-order queue.
  Timeline& only() { return all_.empty() ? add(take_stream()) : all_.front(); }
  /// The timeline of an in-order queue, or null if the queue has not needed it yet.
  Timeline* first() { return all_.empty() ? nullptr : &all_.front(); }
  /// A timeline of an out-of-order queue, for a command whose dependencies have all been issued.
  Timeline& choose(const Command& command);

 private:
  struct Member : Timeline {
    using Timeline::Timeline;

    /// Commands that must wait get separate streams, so that they do not delay commands
    /// that are ready.
    bool is_for_waiting = false;
    /// The timeline's reached serial, and the value of `choices_`, when the timeline was last seen
    /// to make progress.
    std::uint64_t seen_reached = 0;
    std::uint64_t moved_at = 0;
  };

  Stream take_stream() { return device_.streams().take(priority_level_); }
  Member& add(Stream stream) { return all_.emplace_back(device_, failures_, std::move(stream)); }
  Member& least_busy(bool for_waiting);

  Device& device_;
  const int priority_level_;
  FailureLog& failures_;
  std::list<Member> all_;
  std::uint64_t choices_ = 0;
};

}  // namespace clutch
