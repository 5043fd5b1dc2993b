#include "queue/completion.h"

#include "base/error.h"
#include "queue/queue.h"

namespace clutch {
namespace {

template <class Visit>
void for_each_written_volume(const Command& command, Visit visit) {
  for (const Access& access : command.operation->accesses) {
    if (access.writes && is_volume(*access.buffer)) visit(access.residency());
  }
}

void resolve_times(const Command& command, const Queue& queue, QueueTrace& trace) {
  Profile* profile = command.profile();
  if (!profile) return;
  Timeline* timeline = command.timeline;
  profile->resolve(timeline ? timeline->last_profiled_end : 0);
  if (timeline && !command.is_move) timeline->last_profiled_end = profile->ended;
  if (tracing()) trace.add(queue.device(), *command.operation, *profile, command.is_move);
}

/// Collects the failures that may have affected the command's results.
Causes causes_of(const Command& command, const Queue& queue, const FailureLog& failures) {
  Causes causes;
  causes.add(command.outcome.cause);
  if (queue.in_order() || command.ordering.follows_all) causes.add(failures.ended());
  command.operation->visit_buffers([&](const Buffer& buffer, bool reads, bool /*writes*/) {
    if (reads) causes.add(buffer.storage().residency().spoiled_by());
  });
  return causes;
}

/// A failed command leaves stale bytes where it should have written, and so does any command that
/// reads those bytes or follows the failed one. So every such command that can report a failure
/// does so, on any queue, until the application has been told.
void pass_on_failures(Command& command, const Queue& queue, FailureLog& failures) {
  const Causes causes = causes_of(command, queue, failures);
  const Ref<Failure> cause = causes.first_unseen();
  if (!cause) return;
  failures.note_end(causes);
  command.operation->visit_buffers([&](const Buffer& buffer, bool /*reads*/, bool writes) {
    if (writes || command.is_move) buffer.storage().residency().spoil(causes);
  });
  if (command.is_reported && !command.outcome.failed()) command.fail({dependency_failed, cause});
}

}  // namespace

void begin_stream_writes(const Command& command) {
  for_each_written_volume(
      command, [&](Residency& volume) { volume.begin_volume_write(command.timeline->handle()); });
}

void note_writes(const Command& command) {
  for (const Access& access : command.operation->accesses) {
    if (access.writes) access.residency().written(access.location, access.range);
  }
}

void note_writes_by_host(const Command& command) {
  note_writes(command);
  for_each_written_volume(command, [](Residency& volume) {
    volume.begin_volume_write(nullptr);
    volume.end_volume_write(nullptr);
  });
}

void finish_command(Command& command, const Queue& queue, FailureLog& failures,
                    QueueTrace& trace) noexcept {
  Operation& operation = *command.operation;
  try {
    if (!command.outcome.failed()) {
      if (command.timeline && operation.needs_finish) operation.finish();
      resolve_times(command, queue, trace);
    }
  } catch (...) {
    command.fail(failures.add(report_exception("finishing a command")));
  }
  try {
    if (Failure::any_unseen()) pass_on_failures(command, queue, failures);
    if (command.timeline) {
      for_each_written_volume(
          command, [&](Residency& volume) { volume.end_volume_write(command.timeline->handle()); });
    }
    if (command.is_move) {
      const Access& to = operation.accesses.front();
      to.residency().end_move(*command.event, to.location, to.range, !command.outcome.failed());
    }
  } catch (...) {
    report_exception("finishing a command");
  }
  command.operation.reset();
  command.dependencies.clear();
}

}  // namespace clutch
