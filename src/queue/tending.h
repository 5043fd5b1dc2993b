#pragma once

#include <cstdint>

#include "queue/stream/timelines.h"

namespace clutch {

/// Decides when the watcher (watcher.h) visits a queue, and what the watcher does there, so that
/// commands end even if no thread waits for them. It is used under the queue's lock.
class Tending {
 public:
  Tending(Queue& queue, Timelines& timelines) : queue_(queue), timelines_(timelines) {}

  /// Call this when a command has been issued to a timeline.
  void note_issue(const Command& command);
  /// Has the watcher retire the timeline's commands up to `serial` promptly, because a callback or
  /// a parked command is waiting for them.
  void watch_promptly(Timeline& timeline, std::uint64_t serial);
  /// Defers a step that retires the timeline's ended commands. If the command `serial` is still in
  /// flight, this first makes sure that a fence follows it.
  void poll(Timeline& timeline, std::uint64_t serial, Deferred& deferred);

  /// Does the watcher's visit. Returns the time of the next visit on the host's clock, or 0 if none
  /// is needed.
  std::uint64_t visit(bool only_prompt, Deferred& deferred);

 private:
  std::uint64_t visit(Timeline& timeline, std::uint64_t now, bool only_prompt, Deferred& deferred);
  void ask_for_visit(std::uint64_t time);

  Queue& queue_;
  Timelines& timelines_;
  std::uint64_t next_visit_ = 0;
  /// The times at which a visit last found launches held back, and last found any work.
  std::uint64_t held_at_ = 0;
  std::uint64_t busy_at_ = 0;
};

}  // namespace clutch
