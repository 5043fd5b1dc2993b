#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "base/mutex.h"
#include "base/threads.h"
#include "gl/functions.h"

namespace clutch::gl {

/// An OpenGL context of Clutch's own that shares objects with the application's context. Clutch's
/// context is current on a thread of its own for all its life, so the application's state, errors
/// and current context are never touched. Any thread may use an OwnContext, but must not hold a
/// queue's lock. Each window system has a subclass.
class OwnContext : public std::enable_shared_from_this<OwnContext> {
 public:
  virtual ~OwnContext() = default;

  /// Runs `work` on the context's thread, and waits for it. Throws what `work` throws, or
  /// CL_OUT_OF_RESOURCES if the context is gone.
  void run(const std::function<void(const Api&)>& work);
  /// False once the context is gone.
  bool is_open();

  /// Whether any context of this window system is current on the calling thread.
  virtual bool caller_has_context() const = 0;
  /// Whether the calling thread's current context is the one that this context was made
  /// to share with.
  virtual bool caller_has_shared_context() const = 0;
  /// The functions for calls on the calling thread's own current context.
  const Functions& functions() const { return api_; }

  /// Called when nothing will use the context again. The context is destroyed as soon as
  /// that is safe.
  virtual void retire() = 0;

 protected:
  explicit OwnContext(FindFunction find) : api_{{find}} {}

  /// Starts the context's thread, and runs `make_current` there. That function either throws, or
  /// makes the context current and returns whether it is an OpenGL ES context. Even after a
  /// failure, the thread waits for stop().
  void start(const std::function<bool()>& make_current);
  /// Runs `destroy` on the context's thread, unless the process is exiting, and then refuses all
  /// work. `destroy` returns false if it had to leave the context current, and the thread then
  /// sleeps for good.
  void stop(const std::function<bool()>& destroy) noexcept;

 private:
  enum class State : std::uint8_t { not_started, serving, stopped, abandoned };

  void call(const Job& job);
  void hand_over(const Job& job) CLUTCH_REQUIRES(mutex_);
  void serve();
  void prepare();

  Api api_;
  /// Held for the whole of a call, so that callers take turns.
  std::mutex turn_;
  Mutex mutex_;
  std::condition_variable changed_;
  State state_ CLUTCH_GUARDED_BY(mutex_) = State::not_started;
  const Job* job_ CLUTCH_GUARDED_BY(mutex_) = nullptr;
};

/// Whether the process has begun to exit, or is a fork of the one that has the contexts' threads.
/// Clutch then makes no more calls of OpenGL.
bool is_cut_off();

/// Each of these functions opens its window system's library, and makes a context that shares with
/// `context`. They throw CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR if no such context can be made.
std::shared_ptr<OwnContext> share_with_egl(void* display, void* context);
std::shared_ptr<OwnContext> share_with_glx(void* display, void* context);

}  // namespace clutch::gl
