#pragma once

#include <memory>
#include <vector>

#include "queue/command.h"

namespace clutch {

/// Plans how the bytes that a command reads get to where it reads them. This is done when the
/// command is about to start, and not when it is enqueued, as user events can reorder commands.
///
/// The command comes to depend on any moves of those bytes that are under way. Each range that is
/// still missing becomes a command of its own in `moves`, which the caller must put in the queue
/// even if this throws. The queue's lock is held.
void plan_moves(Queue& queue, Command& command, std::vector<std::unique_ptr<Command>>& moves);

}  // namespace clutch
