// Clutch's own OpenGL context, for an application that uses EGL. Any thread may call any function
// of EGL.

#include <CL/cl_gl.h>

#include <array>
#include <vector>

#include "gl/own_context.h"
#include "gl/window_library.h"

namespace clutch::gl {
namespace {

constexpr int EGL_CONFIG_ID = 0x3028;
constexpr int EGL_NONE = 0x3038;
constexpr int EGL_CONTEXT_CLIENT_TYPE = 0x3097;
constexpr int EGL_CONTEXT_MAJOR_VERSION = 0x3098;
constexpr int EGL_OPENGL_ES_API = 0x30A0;
constexpr int EGL_CONTEXT_MINOR_VERSION = 0x30FB;
constexpr int EGL_CONTEXT_OPENGL_PROFILE_MASK = 0x30FD;
constexpr int EGL_CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT = 0x2;
constexpr int EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT = 0x3138;
constexpr int EGL_CONTEXT_OPENGL_NO_ERROR_KHR = 0x31B3;
constexpr int EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY = 0x31BD;
constexpr int EGL_LOSE_CONTEXT_ON_RESET = 0x31BF;

struct Egl {
  static const Egl& instance() {
    static const Egl egl;
    return egl;
  }

  SharedLibrary library = open_window_library({"libEGL.so.1"});
  CLUTCH_WINDOW_FUNCTION(library, eglBindAPI, unsigned(int));
  CLUTCH_WINDOW_FUNCTION(library, eglChooseConfig, unsigned(void*, const int*, void**, int, int*));
  CLUTCH_WINDOW_FUNCTION(library, eglCreateContext, void*(void*, void*, void*, const int*));
  CLUTCH_WINDOW_FUNCTION(library, eglDestroyContext, unsigned(void*, void*));
  CLUTCH_WINDOW_FUNCTION(library, eglGetCurrentContext, void*());
  CLUTCH_WINDOW_FUNCTION(library, eglGetError, int());
  CLUTCH_WINDOW_FUNCTION(library, eglGetProcAddress, void*(const char*));
  CLUTCH_WINDOW_FUNCTION(library, eglMakeCurrent, unsigned(void*, void*, void*, void*));
  CLUTCH_WINDOW_FUNCTION(library, eglQueryContext, unsigned(void*, void*, int, int*));
  CLUTCH_WINDOW_FUNCTION(library, eglReleaseThread, unsigned());
};

/// Returns the lists of attributes to try in turn. Contexts that share objects must agree on reset
/// notification and on error reporting, and EGL cannot be asked what the application chose.
std::vector<std::vector<int>> attribute_lists(bool is_es) {
  using List = std::vector<int>;
  std::vector<List> versions{{EGL_CONTEXT_MAJOR_VERSION, 3}};
  if (!is_es) {
    const List core{EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 2};
    versions = {core, core};
    versions[0].insert(versions[0].end(), {EGL_CONTEXT_OPENGL_PROFILE_MASK,
                                           EGL_CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT});
  }
  const std::array<List, 4> endings{
      List{EGL_NONE},
      List{EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY, EGL_LOSE_CONTEXT_ON_RESET, EGL_NONE},
      List{EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT, EGL_LOSE_CONTEXT_ON_RESET, EGL_NONE},
      List{EGL_CONTEXT_OPENGL_NO_ERROR_KHR, 1, EGL_NONE}};
  std::vector<List> lists;
  for (const List& version : versions) {
    for (const List& ending : endings) {
      List& list = lists.emplace_back(version);
      list.insert(list.end(), ending.begin(), ending.end());
    }
  }
  return lists;
}

class EglContext final : public OwnContext {
 public:
  explicit EglContext(void* display)
      : OwnContext(Egl::instance().eglGetProcAddress), display_(display) {}

  void open(void* shared) {
    shared_ = shared;
    start([&] { return make_current(shared); });
  }
  bool caller_has_context() const override { return egl_.eglGetCurrentContext() != nullptr; }
  bool caller_has_shared_context() const override { return egl_.eglGetCurrentContext() == shared_; }
  void retire() override {
    stop([&] { return destroy(); });
  }

 private:
  void require_success(bool succeeded, const char* failure) const {
    require(succeeded, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "{} (EGL's error {:#x})", failure,
            egl_.eglGetError());
  }

  bool make_current(void* shared) {
    int type = 0;
    require_success(egl_.eglQueryContext(display_, shared, EGL_CONTEXT_CLIENT_TYPE, &type),
                    "the properties name no context of that EGL display");
    // If the application's context has no configuration, Clutch's context gets none either.
    std::array wanted{EGL_CONFIG_ID, 0, EGL_NONE};
    void* config = nullptr;
    int count = 0;
    egl_.eglQueryContext(display_, shared, EGL_CONFIG_ID, &wanted[1]);
    if (wanted[1] > 0) egl_.eglChooseConfig(display_, wanted.data(), &config, 1, &count);

    egl_.eglBindAPI(type);
    for (const std::vector<int>& attributes : attribute_lists(type == EGL_OPENGL_ES_API)) {
      context_ = egl_.eglCreateContext(display_, config, shared, attributes.data());
      if (context_) break;
    }
    require_success(context_ != nullptr,
                    "EGL makes no context of OpenGL 3.2 or ES 3.0 that shares with this one");
    require_success(egl_.eglMakeCurrent(display_, nullptr, nullptr, context_),
                    "EGL makes no context current without a surface");
    return type == EGL_OPENGL_ES_API;
  }

  bool destroy() {
    // eglDestroyContext fails after eglTerminate. Releasing the thread would then free what EGL
    // holds of the native display, which the application may have closed by now.
    if (context_ && !egl_.eglDestroyContext(display_, context_)) return false;
    egl_.eglReleaseThread();
    return true;
  }

  const Egl& egl_ = Egl::instance();
  void* const display_;
  void* shared_ = nullptr;
  void* context_ = nullptr;
};

}  // namespace

std::shared_ptr<OwnContext> share_with_egl(void* display, void* context) {
  const auto own = std::make_shared<EglContext>(display);
  try {
    own->open(context);
  } catch (...) {
    own->retire();
    throw;
  }
  return own;
}

}  // namespace clutch::gl
