#pragma once

#include "queue/command.h"
#include "queue/failure_log.h"
#include "queue/queue_trace.h"

/// What a command's work means for its buffers, its times and the commands after it.
namespace clutch {

/// Before a stream gets the command's work. finish_command() is the other half.
void begin_stream_writes(const Command& command);
/// Once a stream has the work, or once the host has done it: the other copies become stale.
void note_writes(const Command& command);
void note_writes_by_host(const Command& command);

/// Does the host's share of a retiring command, settles its outcome and its times, and destroys its
/// operation. No lock is held, and the end is published only afterwards.
void finish_command(Command& command, const Queue& queue, FailureLog& failures,
                    QueueTrace& trace) noexcept;

}  // namespace clutch
