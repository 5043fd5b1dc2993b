#pragma once

#include "gl/own_context.h"
#include "queue/event.h"

/// The functions here keep OpenGL's commands and OpenCL's in order. All but event_from_fence() do
/// so for the OpenGL context that is current on the calling thread. That thread is the
/// application's, and must hold no lock.
namespace clutch::gl {

/// Waits for the commands that the thread has given to OpenGL, if it has a context.
void finish_callers_commands(const OwnContext& own);

/// Marks the end of the commands that the thread has given to OpenGL, for a wait that may turn out
/// not to be needed. The constructor needs a current context from the share group. Afterwards any
/// thread may use the object, provided that it holds no lock.
class CallersCommands {
 public:
  explicit CallersCommands(OwnContext& own);
  ~CallersCommands();
  CallersCommands(const CallersCommands&) = delete;
  CallersCommands& operator=(const CallersCommands&) = delete;

  void wait();

 private:
  OwnContext& own_;
  /// Null once the fence has passed.
  Sync fence_;
};

/// Waits for a release, so that the thread's next OpenGL commands see its results. The wait is put
/// off if the release depends on a user event or a semaphore, which this very thread may be about
/// to set. Returns whether the release has ended.
bool wait_for_release(Event& release);
/// Resumes the waits that this thread has put off. Called after the thread has set a user event or
/// signalled a semaphore.
void resume_waits();

/// Returns an event that completes when an OpenGL fence has passed. The application
/// may delete the fence, because the specification has the event hold a reference to
/// it (see clCreateEventFromGLsyncKHR).
Ref<Event> event_from_fence(Context& context, Sync fence);

}  // namespace clutch::gl
