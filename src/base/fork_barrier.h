#pragma once

namespace clutch {

/// Says that the calling thread is one of Clutch's own.
void mark_own_thread() noexcept;

/// Makes every later fork() wait briefly for the ForkBarriers that exist at that time.
void respect_fork_barriers();

/// Stands around a call to a vendor's library. The application cannot know when Clutch's own
/// threads make such calls. If it forked during one, the child would inherit the library's locks
/// as held, and would hang in the library's exit handlers. On other threads this does nothing.
class ForkBarrier {
 public:
  ForkBarrier() noexcept;
  ~ForkBarrier();
  ForkBarrier(const ForkBarrier&) = delete;
  ForkBarrier& operator=(const ForkBarrier&) = delete;

 private:
  bool counted_;
};

}  // namespace clutch
