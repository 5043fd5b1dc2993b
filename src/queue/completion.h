#pragma once

#include "queue/command.h"
#include "queue/failure_log.h"
#include "queue/queue_trace.h"

/// The effects of a command's work on its buffers, its profile and the commands after it.
namespace clutch {

/// Notes that the command is about to write its 3D images. Call it before the command is issued to
/// a stream; finish_command() notes the end of those writes.
void begin_stream_writes(const Command& command);
/// These mark the other copies of what the command writes as stale. Call the first once a stream
/// has the work, and the second once the host has done the work.
void note_writes(const Command& command);
void note_writes_by_host(const Command& command);

/// Finishes a retiring command: does its remaining host work, settles its outcome and its times,
/// and destroys its operation. The caller holds no lock, and completes the event afterwards.
void finish_command(Command& command, const Queue& queue, FailureLog& failures,
                    QueueTrace& trace) noexcept;

}  // namespace clutch
