#pragma once

#include <cstdint>

#include "queue/stream/timelines.h"

namespace clutch {

/// Decides when the watcher (watcher.h) visits a queue, and what it does there, so that commands
/// end though no thread waits for them. It is used under the queue's lock.
class Tending {
 public:
  Tending(Queue& queue, Timelines& timelines) : queue_(queue), timelines_(timelines) {}

  /// A timeline has been given the command.
  void note_issue(const Command& command);
  /// A callback or a parked command needs the timeline's commands up to this one to end.
  void watch_promptly(Timeline& timeline, std::uint64_t serial);
  /// Has what has ended on the timeline retired. It first sees to a fence after `serial`, if that
  /// command is still in flight.
  void poll(Timeline& timeline, std::uint64_t serial, Deferred& deferred);

  /// The watcher's visit. Returns the time of the next on the host's clock, or 0 if none is needed.
  std::uint64_t visit(bool only_prompt, Deferred& deferred);

 private:
  std::uint64_t visit(Timeline& timeline, std::uint64_t now, bool only_prompt, Deferred& deferred);
  void ask_for_visit(std::uint64_t time);

  Queue& queue_;
  Timelines& timelines_;
  std::uint64_t next_visit_ = 0;
  /// When a visit last found launches held back, and last found any work.
  std::uint64_t held_at_ = 0;
  std::uint64_t busy_at_ = 0;
};

}  // namespace clutch
