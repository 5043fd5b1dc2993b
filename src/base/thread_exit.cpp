#include "base/thread_exit.h"

#include <unwind.h>

#include <csetjmp>
#include <utility>

// In C, pthread_cleanup_push uses these functions to stop the unwinding by a long jump to its own
// frame. <pthread.h> hides them from C++, whose form of that macro cannot stop the unwinding.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void __pthread_register_cancel(__pthread_unwind_buf_t* stop);
void __pthread_unregister_cancel(__pthread_unwind_buf_t* stop);
[[noreturn]] void __pthread_unwind_next(__pthread_unwind_buf_t* stop);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace clutch {
namespace {

thread_local bool pending = false;

/// Registers `stop` and calls the code. Returns false if the thread's exit jumps to `stop`.
[[gnu::noinline]] bool returns(__pthread_unwind_buf_t& stop, void (*code)(const void*),
                               const void* data) {
  if (__sigsetjmp_cancel(stop.__cancel_jmp_buf, 0) != 0) return false;
  __pthread_register_cancel(&stop);
  code(data);
  return true;
}

/// The library has its own copy of the unwinder, which fills in its table of registers when it
/// first unwinds. That copy aborts if the system's unwinder reaches one of Clutch's destructors
/// earlier, so this runs it once in advance.
void prepare_unwinder() {
  [[maybe_unused]] static const _Unwind_Reason_Code prepared =
      _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_NORMAL_STOP; }, nullptr);
}

}  // namespace

bool call_deferring_exit(void (*code)(const void* data), const void* data) {
  prepare_unwinder();
  // Hide any exit that an earlier callback left pending. The code may call the API, which must not
  // resume that exit.
  struct Frame {
    ~Frame() {
      __pthread_unregister_cancel(&stop);
      pending |= exits;
    }
    bool exits = std::exchange(pending, false);
    __pthread_unwind_buf_t stop;
  } frame;
  if (returns(frame.stop, code, data)) return true;
  frame.exits = true;
  any_exit_was_deferred.store(true, std::memory_order_relaxed);
  return false;
}

bool exit_is_pending() { return pending; }

void resume_pending_exit() {
  if (!std::exchange(pending, false)) return;
  // Unlike a second pthread_exit, this keeps the value that the first one gave for pthread_join.
  __pthread_unwind_buf_t here;
  __pthread_register_cancel(&here);
  __pthread_unregister_cancel(&here);
  __pthread_unwind_next(&here);
}

}  // namespace clutch
