#pragma once

#include "base/threads.h"

/// Housekeeping is background work that only gives resources back or prepares them, and so need not
/// finish. It must stop before the vendors' libraries shut down in their exit handlers. Any thread
/// may call these functions.
namespace clutch {

/// Registers the exit handler that stops housekeeping. Call this on one of the application's
/// threads, before any housekeeping starts.
void prepare_housekeeping();

/// Starts `job` in the background. The job makes its driver calls within unless_exiting().
void start_housekeeping(Job job);

/// Runs `step` and returns true, unless the process is exiting.
bool unless_exiting(const Job& step);

/// Waits until no step is running, but for at most a second. The exit handler does this too.
void await_housekeeping_steps();

}  // namespace clutch
