#include "queue/waiting.h"

#include <CL/cl_ext.h>
#include <CL/cl_gl.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "queue/queue.h"

namespace clutch {
namespace {

void work_towards(const Goal& goal) {
  // The chain of dependencies that is being followed. Each event must end before the previous one
  // can.
  boost::container::small_vector<Ref<Event>, 4> path;
  while (!goal.is_met()) {
    while (!path.empty() && path.back()->has_ended()) path.pop_back();
    Event& next = path.empty() ? goal.event : *path.back();
    if (!next.queue()) {
      auto& gate = static_cast<UserEvent&>(next);
      // This gate holds back a wait for an external semaphore. Blocking on it implies a flush, so
      // open it.
      if (gate.type() == CL_COMMAND_SEMAPHORE_WAIT_KHR) {
        gate.set(CL_COMPLETE);
        gate.sleep_until_set();
        continue;
      }
      // A wait for an issue gives up at a gate that only the caller could open. OpenGL's fences
      // pass without the caller's help, and a semaphore's signal may do so too.
      if (goal.is_issue && gate.type() != CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR) {
        Ref<Event> signal = gate.opener();
        if (!signal) return;
        if (!signal->has_ended()) {
          const auto is_signal = [&](const Ref<Event>& each) { return each.get() == signal.get(); };
          if (std::ranges::any_of(path, is_signal)) return;
          const MustNotFail must_not_fail;
          path.push_back(std::move(signal));
          continue;
        }
      }
      gate.sleep_until_set();
      continue;
    }
    Queue::Help help = next.queue()->help(next, goal);
    if (help.gave_up) return;
    if (!help.dependency) continue;
    const MustNotFail must_not_fail;
    path.push_back(std::move(help.dependency));
  }
}

}  // namespace

void wait_until_ended(Event& event) {
  work_towards({event, false});
  // A busy program's device is idle only just after a wait, so postponed work gets its chance now.
  if (Queue* queue = event.queue()) queue->device().idle_work().use_pause();
}

void wait_until_issued(Event& event) { work_towards({event, true}); }

}  // namespace clutch
