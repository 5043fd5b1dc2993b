#include "gl/own_context.h"

#include <CL/cl_gl.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "base/error.h"
#include "base/nap.h"
#include "base/reserve.h"

namespace clutch::gl {
namespace {

std::atomic<bool> has_begun_exit = false;
std::atomic<pid_t> owner = 0;
std::atomic<unsigned> calls_in_progress = 0;

/// OpenGL's libraries destroy their state at exit, so no thread may be inside them by then. Exit
/// handlers run newest first, and the libraries' handlers are registered once a context has been
/// made. A handler that is registered after that runs before theirs.
void stop_calls_at_exit() {
  owner = getpid();
  [[maybe_unused]] static const int registered = std::atexit([] {
    if (getpid() != owner) return;
    has_begun_exit = true;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
    nap_until(
        [&] { return calls_in_progress == 0 || std::chrono::steady_clock::now() > deadline; });
  });
}

/// Runs the job, and returns a copy of any error, so that no exception object is
/// shared between threads.
std::optional<Error> attempt(const Job& job) {
  std::optional<Error> failure;
  ++calls_in_progress;
  try {
    require(!has_begun_exit, CL_OUT_OF_RESOURCES, "the process is exiting, and OpenGL with it");
    job();
  } catch (const Error& error) {
    const MustNotFail must_not_fail;
    failure.emplace(error.code(), error.what());
  } catch (...) {
    const MustNotFail must_not_fail;
    failure.emplace(CL_OUT_OF_HOST_MEMORY, "there is no memory for a call to OpenGL");
  }
  --calls_in_progress;
  return failure;
}

bool has_extension(const Functions& gl, std::string_view name) {
  int count = 0;
  gl.GetIntegerv(GL_NUM_EXTENSIONS, &count);
  for (int index = 0; index < count; ++index) {
    const char* each = gl.GetStringi(GL_EXTENSIONS, index);
    if (each && name == each) return true;
  }
  return false;
}

}  // namespace

bool is_cut_off() { return has_begun_exit || (owner != 0 && owner != getpid()); }

void OwnContext::start(const std::function<bool()>& make_current) {
  run_in_background([self = shared_from_this()] { self->serve(); }, WithNoThread::fail);
  {
    const Lock lock(mutex_);
    state_ = State::serving;
  }
  call([&] {
    api_.is_es = make_current();
    prepare();
  });
  stop_calls_at_exit();
}

void OwnContext::prepare() {
  int major = 0;
  int minor = 0;
  if (api_.GetIntegerv) {
    api_.GetIntegerv(GL_MAJOR_VERSION, &major);
    api_.GetIntegerv(GL_MINOR_VERSION, &minor);
  }
  api_.version = 10 * major + minor;
  require(api_.version >= (api_.is_es ? 30 : 32), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
          "sharing needs a driver with OpenGL 3.2 or OpenGL ES 3.0");
  // A driver may give a context only the version that was asked for, and the rest as extensions.
  api_.copies_images =
      api_.version >= (api_.is_es ? 32 : 43) || has_extension(api_, "GL_ARB_copy_image");
  api_.PixelStorei(GL_PACK_ALIGNMENT, 1);
  api_.PixelStorei(GL_UNPACK_ALIGNMENT, 1);
  // Reads of a renderbuffer would otherwise lose its negative values.
  if (!api_.is_es) api_.ClampColor(GL_CLAMP_READ_COLOR, 0);
}

void OwnContext::stop(const std::function<bool()>& destroy) noexcept {
  const MustNotFail must_not_fail;
  const std::lock_guard turn(turn_);
  bool is_destroyed = false;
  const Job job = [&] { attempt([&] { is_destroyed = destroy(); }); };
  const Lock lock(mutex_);
  if (state_ != State::serving) return;
  hand_over(job);
  state_ = is_destroyed ? State::stopped : State::abandoned;
  changed_.notify_all();
}

void OwnContext::run(const std::function<void(const Api&)>& work) {
  call([&] {
    api_.take_error();
    work(api_);
  });
}

bool OwnContext::is_open() {
  const Lock lock(mutex_);
  return state_ == State::serving;
}

void OwnContext::call(const Job& job) {
  std::optional<Error> failure;
  const Job guarded = [&] { failure = attempt(job); };
  {
    const std::lock_guard turn(turn_);
    const Lock lock(mutex_);
    require(state_ == State::serving, CL_OUT_OF_RESOURCES,
            "the display of the OpenGL context has been closed");
    hand_over(guarded);
  }
  if (failure) throw Error(failure->code(), failure->what());
}

void OwnContext::hand_over(const Job& job) {
  job_ = &job;
  changed_.notify_all();
  while (job_) mutex_.wait(changed_);
}

void OwnContext::serve() {
  for (;;) {
    const Job* job = nullptr;
    {
      const Lock lock(mutex_);
      // A thread that still has a context must not go back to the pool.
      while (!job_ && state_ != State::stopped) mutex_.wait(changed_);
      if (!job_) return;
      job = job_;
    }
    (*job)();
    const Lock lock(mutex_);
    job_ = nullptr;
    changed_.notify_all();
  }
}

}  // namespace clutch::gl
