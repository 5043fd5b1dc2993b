#include "gl/synchronization.h"

#include <CL/cl_gl.h>

#include <atomic>
#include <map>
#include <thread>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/nap.h"
#include "gl/share_group.h"
#include "queue/waiting.h"

namespace clutch::gl {
namespace {

std::atomic<bool> any_wait_was_put_off = false;

/// The releases that have not ended, each with the thread that has yet to wait for it. The lock is
/// a leaf.
class PutOffWaits {
 public:
  static PutOffWaits& instance() {
    static PutOffWaits& waits = *new PutOffWaits;
    return waits;
  }

  void add(Event& release) {
    {
      const Lock lock(mutex_);
      threads_.emplace(&release, std::this_thread::get_id());
    }
    any_wait_was_put_off = true;
    // Until the callback has run, the event's command or the callback itself keeps the event alive.
    release.subscribe(CL_COMPLETE, [this](Event& ended, cl_int /*status*/) {
      const Lock lock(mutex_);
      threads_.erase(&ended);
    });
  }

  std::vector<Ref<Event>> of_this_thread() {
    std::vector<Ref<Event>> releases;
    const Lock lock(mutex_);
    for (const auto& [release, thread] : threads_) {
      if (thread == std::this_thread::get_id()) releases.emplace_back(release);
    }
    return releases;
  }

 private:
  Mutex mutex_;
  std::map<Event*, std::thread::id> threads_ CLUTCH_GUARDED_BY(mutex_);
};

/// Returns false if the event depends on something that the caller may have yet to do.
bool try_to_wait(Event& event) {
  wait_until_issued(event);
  // A command that is on a stream ends with no further action by the host, so this wait is safe.
  if (event.status() == CL_SUBMITTED) wait_until_ended(event);
  return event.has_ended();
}

/// Returns false, and keeps the fence, if it has yet to pass.
bool delete_if_passed(const Api& gl, Sync& fence) {
  const Enum state = gl.ClientWaitSync(fence, 0, 0);
  if (state == GL_TIMEOUT_EXPIRED) return false;
  gl.DeleteSync(std::exchange(fence, nullptr));
  require(state != GL_WAIT_FAILED, CL_OUT_OF_RESOURCES, "OpenGL cannot wait for a fence");
  return true;
}

/// This function polls, because a wait on the context's thread would hold up every other caller of
/// that context.
void wait_and_delete(OwnContext& own, Sync& fence) {
  nap_until([&] {
    bool has_passed = false;
    own.run([&](const Api& gl) { has_passed = delete_if_passed(gl, fence); });
    return has_passed;
  });
}

void follow_fence(OwnContext& own, Sync fence, UserEvent& event) {
  cl_int status = CL_COMPLETE;
  try {
    wait_and_delete(own, fence);
  } catch (...) {
    status = report_exception("waiting for a fence of OpenGL's");
  }
  event.set(status);
}

}  // namespace

void finish_callers_commands(const OwnContext& own) {
  if (own.caller_has_context()) own.functions().Finish();
}

CallersCommands::CallersCommands(OwnContext& own)
    : own_(own), fence_(own.functions().FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0)) {
  // A fence that its context never sends would never pass.
  fence_ ? own.functions().Flush() : own.functions().Finish();
}

CallersCommands::~CallersCommands() {
  if (!fence_ || is_cut_off()) return;
  if (own_.caller_has_shared_context()) {
    own_.functions().DeleteSync(fence_);
    return;
  }
  try {
    if (own_.is_open()) own_.run([&](const Api& gl) { gl.DeleteSync(fence_); });
  } catch (...) {
    report_exception("deleting a fence of OpenGL's");
  }
}

void CallersCommands::wait() {
  if (fence_) wait_and_delete(own_, fence_);
}

bool wait_for_release(Event& release) {
  // The command has been accepted, so this must not fail.
  const MustNotFail must_not_fail;
  if (try_to_wait(release)) return true;
  PutOffWaits::instance().add(release);
  return false;
}

void resume_waits() {
  if (!any_wait_was_put_off) return;
  const MustNotFail must_not_fail;
  for (const Ref<Event>& release : PutOffWaits::instance().of_this_thread()) try_to_wait(*release);
}

Ref<Event> event_from_fence(Context& context, Sync fence) {
  OwnContext& own = context.part<ShareGroup>().own_context();
  // A fence that its context never sends would never pass.
  if (own.caller_has_context()) own.functions().Flush();
  const Ref<UserEvent> event = make_ref<UserEvent>(context, CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR);
  Sync follower = nullptr;
  own.run([&](const Api& gl) {
    require(gl.IsSync(fence), CL_INVALID_GL_OBJECT, "{} is not a sync object of OpenGL's", fence);
    const Enum state = gl.ClientWaitSync(fence, 0, 0);
    if (state == GL_ALREADY_SIGNALED || state == GL_CONDITION_SATISFIED) return;
    // OpenGL has no way to retain the application's fence, so Clutch puts a fence of its
    // own behind it.
    gl.WaitSync(fence, 0, GL_TIMEOUT_IGNORED);
    follower = gl.FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl.Flush();
    gl.check("following a fence");
  });
  if (follower) {
    run_in_background([&own, follower, event] { follow_fence(own, follower, *event); });
  } else {
    event->set(CL_COMPLETE);
  }
  return event;
}

}  // namespace clutch::gl
