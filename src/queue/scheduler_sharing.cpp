#include <vector>

#include "queue/scheduler.h"

namespace clutch {
namespace {

/// Stands on a timeline for whatever the application has put on the stream.
class ForeignWork final : public Operation {
 public:
  Route route(const HostWrites& /*in_flight*/) override { return Route::stream; }
};

}  // namespace

StreamHandle Scheduler::share_stream(Queue& queue) {
  const Lock lock(*this);
  queue.shares_stream_ = true;
  return queue.only_timeline().stream();
}

void Scheduler::follow_foreign_work(Queue& queue) {
  accept(*make_ref<Event>(queue, CL_COMMAND_MARKER, std::make_unique<ForeignWork>()));
}

/// The stream is made to wait as for any command. The application's code then runs with no lock
/// held, and only after that does the command count as issued.
void Scheduler::lend_stream(Event& command) {
  Timeline& timeline = command.queue_->timeline_for(command);
  wait_for_dependencies(command, timeline);
  const StreamHandle stream = timeline.stream();
  if (command.profile_) command.profile_->begin_on(stream, nullptr);
  give_to_host(command);
  command.borrowed_ = &timeline;
}

void Scheduler::wait_for_users(const Allocation& allocation) {
  Lock lock(*this);
  std::vector<Ref<Event>> users;
  for (Queue& queue : busy_queues_) {
    for (Event& command : queue.unfinished_) {
      if (command.operation_->uses(allocation)) users.emplace_back(command);
    }
  }
  for (; !users.empty(); users.pop_back()) wait(lock, *users.back());
}

}  // namespace clutch
