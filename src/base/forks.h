#pragma once

namespace clutch {

/// Says that the process now has what a fork does not copy: threads, or a GPU driver's state.
void disown_later_forks();

/// Throws in the child of a fork that came after that. Locks may be held there by threads that are
/// gone, so no call may go further.
void require_not_forked();

}  // namespace clutch
