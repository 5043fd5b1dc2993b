#pragma once

#include <memory>
#include <vector>

#include "queue/command.h"

namespace clutch {

/// Plans the moves that bring the bytes that a command reads to where it reads them. This happens
/// when the command is about to start, not when it is enqueued, because user events can reorder
/// commands.
///
/// The command gains a dependency on each move of those bytes that is already under way. Each range
/// that is still missing becomes a new command in `moves`, which the caller must put in the queue
/// even if this function throws. The caller holds the queue's lock.
void plan_moves(Queue& queue, Command& command, std::vector<std::unique_ptr<Command>>& moves);

}  // namespace clutch
