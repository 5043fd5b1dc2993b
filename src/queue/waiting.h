#pragma once

#include "queue/event.h"

/// How an application's thread waits. The thread does not leave the work to others: it follows the
/// event's dependencies from queue to queue, waits for their fences, retires them and does their
/// host work. The caller must hold no lock.
namespace clutch {

/// What a thread is waiting for.
struct Goal {
  bool is_met() const { return event.has_ended() || (is_issue && event.status() == CL_SUBMITTED); }

  Event& event;
  /// If set, the goal is met as soon as the event's command is on its stream.
  bool is_issue;
};

void wait_until_ended(Event& event);

/// Waits until a command is on its stream or has ended. Gives up if the command depends on
/// something that the caller has yet to do: setting a user event, signalling a semaphore, or
/// returning.
void wait_until_issued(Event& event);

}  // namespace clutch
