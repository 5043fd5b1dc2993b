#pragma once

namespace clutch {

/// Marks the calling thread as one of Clutch's own.
void mark_own_thread() noexcept;

/// Makes every later fork() wait briefly for the ForkBarriers that exist at that time.
void respect_fork_barriers();

/// Delays fork() while one of Clutch's own threads is calling a vendor's library. The application
/// cannot know when such calls happen. If it forked during one, the child would inherit the
/// library's locks as held, and would hang in the library's exit handlers. On the application's
/// threads, a ForkBarrier does nothing.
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
