#pragma once

namespace clutch {

/// Makes the children of later forks refuse OpenCL calls. Call this once the process has something
/// that a fork does not copy: threads, or a GPU driver's state.
void disown_later_forks();

/// Throws in a child that was forked after disown_later_forks(). Threads that do not exist in the
/// child may hold locks there, so no call may go further.
void require_not_forked();

}  // namespace clutch
