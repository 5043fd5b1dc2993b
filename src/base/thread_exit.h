#pragma once

#include <pthread.h>

#include <atomic>

/// pthread_exit and pthread_cancel end a thread by unwinding it, which would abort the process at
/// the first destructor or `catch (...)` of Clutch's, or abandon work half done. So neither is ever
/// let through Clutch's frames: a thread that is told to end first finishes what Clutch was doing.
namespace clutch {

/// Calls code that may end its thread, and returns false if it tried to. The code's own frames have
/// then been unwound, and the thread has an exit pending. An exception passes through.
bool call_deferring_exit(void (*code)(const void* data), const void* data);

template <class Code>
bool call_deferring_exit(const Code& code) {
  return call_deferring_exit([](const void* data) { (*static_cast<const Code*>(data))(); }, &code);
}

/// Set by call_deferring_exit() alone. It spares the usual process a look at a thread's variable.
inline std::atomic<bool> any_exit_was_deferred = false;

/// Whether this thread should end as soon as it has left Clutch.
bool exit_is_pending();

/// Ends this thread, with the value that it gave, if it has an exit pending. No frame of Clutch's
/// above the call may be noexcept or in a try block.
void resume_pending_exit();

/// Holds this thread's cancellation off while it lives. A request that comes meanwhile takes effect
/// at the thread's next cancellation point, which the destructor is not.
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
