#pragma once

#include <pthread.h>

#include <atomic>

/// pthread_exit and pthread_cancel end a thread by unwinding it. In Clutch's frames, that would
/// abort the process at the first destructor or `catch (...)`, or abandon work half done. So Clutch
/// never lets either through: a thread that is told to end first finishes what Clutch was doing.
namespace clutch {

/// Calls code that may end its thread, and returns false if it tried to. The code's own frames have
/// then been unwound, and the thread has an exit pending. An exception passes through.
bool call_deferring_exit(void (*code)(const void* data), const void* data);

template <class Code>
bool call_deferring_exit(const Code& code) {
  return call_deferring_exit([](const void* data) { (*static_cast<const Code*>(data))(); }, &code);
}

/// Only call_deferring_exit() sets this. While it is false, entry points need not read a
/// thread-local variable.
inline std::atomic<bool> any_exit_was_deferred = false;

/// Whether this thread should end as soon as it has left Clutch.
bool exit_is_pending();

/// If this thread has an exit pending, ends the thread with its original exit value. No frame of
/// Clutch's above this call may be noexcept or in a try block.
void resume_pending_exit();

/// Disables this thread's cancellation for a scope. A request that arrives meanwhile takes effect
/// at the thread's next cancellation point, and not in the destructor.
class NoCancellation {
 public:
  NoCancellation() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_); }
  ~NoCancellation() { pthread_setcancelstate(previous_, nullptr); }
  NoCancellation(const NoCancellation&) = delete;
  NoCancellation& operator=(const NoCancellation&) = delete;

 private:
  int previous_ = PTHREAD_CANCEL_ENABLE;
};

}  // namespace clutch
