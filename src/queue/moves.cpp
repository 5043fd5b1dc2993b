#include "queue/moves.h"

#include <span>

#include "base/log.h"
#include "queue/ops/copy.h"
#include "queue/queue.h"

namespace clutch {
namespace {

using Mover = Residency::Mover;

const char* name_of(Location location) {
  return location == on_host ? "the host" : location->properties().name.c_str();
}

class Planner final : public Residency::Planner {
 public:
  Planner(Queue& queue, Command& command, std::vector<std::unique_ptr<Command>>& moves)
      : queue_(queue), command_(command), moves_(moves), inherited_(command.dependencies.size()) {}

  void plan(const Access& access) {
    access_ = &access;
    access.residency().plan(access.location, access.range, access.reads, *this);
  }

  /// This sets only an order. If the earlier move fails, the command is planned again and makes its
  /// own move.
  void follow(Mover& earlier) override { order(command_, earlier, false); }

  Mover& add_move(Coherence::Move move, std::span<Mover* const> suppliers,
                  std::span<Mover* const> earlier) override {
    log(LogLevel::debug, "moving {} bytes from {} to {}", move.range.size(), name_of(move.source),
        name_of(access_->location));
    auto mover = std::make_unique<Command>();
    mover->type = CL_COMMAND_MIGRATE_MEM_OBJECTS;
    mover->operation = Copy::move(queue_.device(), *access_, move);
    mover->event = Event::of(*mover, queue_);
    mover->is_move = true;
    mover->is_blocking = command_.is_blocking;
    for (const auto& dependency : std::span(command_.dependencies.data(), inherited_)) {
      mover->depend_on(*dependency.event, dependency.carries_failure);
    }
    for (Mover* supplier : suppliers) order(*mover, *supplier, true);
    for (Mover* overwritten : earlier) order(*mover, *overwritten, false);
    profile(*mover->event);

    Event& event = *moves_.emplace_back(std::move(mover))->event;
    order(command_, event, true);
    return event;
  }

 private:
  void order(Command& later, Mover& mover, bool carries_failure) const {
    auto& event = static_cast<Event&>(mover);
    const bool is_ahead = event.queue() == &queue_ && queue_.in_order();
    if (!is_ahead || event.outcome().failed()) later.depend_on(event, carries_failure);
  }

  void profile(Event& move) const {
    Profile* whole = command_.profile();
    const Operation& operation = *command_.operation;
    if (!whole || !(operation.is_done_by_moves || tracing())) return;
    move.shared_profile() = std::make_shared<Profile>(queue_.device());
    move.profile()->origin = QueueTrace::name_of(operation, *whole);
    if (operation.is_done_by_moves) whole->include(move.shared_profile());
  }

  Queue& queue_;
  Command& command_;
  std::vector<std::unique_ptr<Command>>& moves_;
  /// The number of dependencies that the command had before planning. Each move inherits those.
  const std::size_t inherited_;
  const Access* access_ = nullptr;
};

}  // namespace

void plan_moves(Queue& queue, Command& command, std::vector<std::unique_ptr<Command>>& moves) {
  Planner planner(queue, command, moves);
  for (const Access& access : command.operation->accesses) planner.plan(access);
}

}  // namespace clutch
