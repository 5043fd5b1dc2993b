// Clutch's own OpenGL context, for an application that uses GLX.
//
// The application may never have called XInitThreads. So Clutch uses the application's Display only
// while a thread that has the right to use it is waiting in Clutch: in clCreateContext, in
// XCloseDisplay, or in a call with one of the display's contexts current. OpenGL's own calls need
// no Display, because the context is direct and has no drawable.
//
// The waiting thread may hold XLockDisplay, and NVIDIA's GLX takes the same lock to make a context
// current. So on NVIDIA's driver, which can share objects between connections, Clutch's context
// gets a connection of its own.

#include <CL/cl_gl.h>

#include <array>
#include <atomic>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "base/thread_exit.h"
#include "gl/own_context.h"
#include "gl/window_library.h"

namespace clutch::gl {
namespace {

constexpr int GLX_VENDOR = 1;
constexpr int GLX_SCREEN = 0x800C;
constexpr int GLX_DRAWABLE_TYPE = 0x8010;
constexpr int GLX_FBCONFIG_ID = 0x8013;
constexpr int GLX_CONTEXT_MAJOR_VERSION_ARB = 0x2091;
constexpr int GLX_CONTEXT_MINOR_VERSION_ARB = 0x2092;
constexpr int GLX_CONTEXT_PROFILE_MASK_ARB = 0x9126;
constexpr int GLX_CONTEXT_CORE_PROFILE_BIT_ARB = 0x1;
constexpr int GLX_CONTEXT_COMPATIBILITY_PROFILE_BIT_ARB = 0x2;
constexpr int GLX_CONTEXT_RESET_NOTIFICATION_STRATEGY_ARB = 0x8256;
constexpr int GLX_LOSE_CONTEXT_ON_RESET_ARB = 0x8252;
constexpr int GLX_CONTEXT_OPENGL_NO_ERROR_ARB = 0x31B3;

using XHandler = int (*)(void* display, void* details);
using Drawable = unsigned long;

struct Glx {
  static const Glx& instance() {
    static const Glx glx;
    return glx;
  }

  // libGL is tried first. Where libGL is one vendor's own library, libGLX knows nothing
  // of its contexts.
  SharedLibrary library = open_window_library({"libGL.so.1", "libGLX.so.0"});
  CLUTCH_WINDOW_FUNCTION(library, glXChooseFBConfig, void**(void*, int, const int*, int*));
  CLUTCH_WINDOW_FUNCTION(library, glXDestroyContext, void(void*, void*));
  CLUTCH_WINDOW_FUNCTION(library, glXGetClientString, const char*(void*, int));
  CLUTCH_WINDOW_FUNCTION(library, glXGetCurrentContext, void*());
  CLUTCH_WINDOW_FUNCTION(library, glXGetCurrentDisplay, void*());
  CLUTCH_WINDOW_FUNCTION(library, glXGetProcAddressARB, void*(const char*));
  CLUTCH_WINDOW_FUNCTION(library, glXIsDirect, int(void*, void*));
  CLUTCH_WINDOW_FUNCTION(library, glXMakeContextCurrent, int(void*, Drawable, Drawable, void*));
  CLUTCH_WINDOW_FUNCTION(library, glXQueryContext, int(void*, void*, int, int*));
  void* (*glXCreateContextAttribsARB)(void*, void*, void*, int, const int*) =
      reinterpret_cast<decltype(glXCreateContextAttribsARB)>(
          glXGetProcAddressARB("glXCreateContextAttribsARB"));

  SharedLibrary xlib = open_window_library({"libX11.so.6"});
  /// The result begins with the new extension's number.
  CLUTCH_WINDOW_FUNCTION(xlib, XAddExtension, int*(void*));
  CLUTCH_WINDOW_FUNCTION(xlib, XCloseDisplay, int(void*));
  CLUTCH_WINDOW_FUNCTION(xlib, XDisplayString, const char*(void*));
  CLUTCH_WINDOW_FUNCTION(xlib, XESetCloseDisplay, XHandler(void*, int, XHandler));
  CLUTCH_WINDOW_FUNCTION(xlib, XFree, int(void*));
  CLUTCH_WINDOW_FUNCTION(xlib, XOpenDisplay, void*(const char*));
  CLUTCH_WINDOW_FUNCTION(xlib, XSetErrorHandler, XHandler(XHandler));
  CLUTCH_WINDOW_FUNCTION(xlib, XSync, int(void*, int));
};

class GlxContext;

/// Clutch's contexts on each open display that has had one. The mutex is held while Clutch
/// uses a Display.
struct Displays {
  static Displays& instance() {
    static Displays& displays = *new Displays;
    return displays;
  }

  std::mutex mutex;
  std::map<void*, std::vector<std::shared_ptr<GlxContext>>> contexts;
};

/// Ignores a display's errors for a scope, because Xlib's default handler would end the process.
/// The process has only one error handler, so the caller must hold the lock of Displays, and these
/// scopes must not nest.
class IgnoredErrors {
 public:
  explicit IgnoredErrors(void* display) {
    // Errors from the application's earlier requests still go to the application's handler.
    glx_.XSync(display, 0);
    display_ = display;
    previous_ = glx_.XSetErrorHandler([](void* source, void* error) {
      const XHandler previous = previous_;
      return source == display_ || !previous ? 0 : previous(source, error);
    });
  }
  ~IgnoredErrors() {
    glx_.XSync(display_, 0);
    glx_.XSetErrorHandler(previous_);
  }
  IgnoredErrors(const IgnoredErrors&) = delete;
  IgnoredErrors& operator=(const IgnoredErrors&) = delete;

 private:
  static inline std::atomic<void*> display_ = nullptr;
  static inline std::atomic<XHandler> previous_ = nullptr;
  const Glx& glx_ = Glx::instance();
};

/// A caller of these methods must hold the lock of Displays, and have the right to use the display.
/// The overrides are exempt.
class GlxContext final : public OwnContext {
 public:
  explicit GlxContext(void* display)
      : OwnContext(Glx::instance().glXGetProcAddressARB), display_(display), connection_(display) {}

  void open(void* shared) {
    shared_ = shared;
    const Origin origin = origin_of(shared);
    const char* vendor = glx_.glXGetClientString(display_, GLX_VENDOR);
    if (vendor != nullptr && std::strstr(vendor, "NVIDIA") != nullptr) {
      // A second connection may fail, because the application may have given up the
      // right to connect.
      if (void* second = glx_.XOpenDisplay(glx_.XDisplayString(display_))) connection_ = second;
    }
    const IgnoredErrors ignored(connection_);
    create(shared, choose_config(origin));
    start([&] {
      require_success(glx_.glXMakeContextCurrent(connection_, 0, 0, context_),
                      "GLX makes no context current without a drawable");
      return false;
    });
  }

  void close() {
    stop([&] { return glx_.glXMakeContextCurrent(connection_, 0, 0, nullptr) != 0; });
    if (context_) glx_.glXDestroyContext(connection_, std::exchange(context_, nullptr));
    if (connection_ != display_) glx_.XCloseDisplay(std::exchange(connection_, display_));
  }

  bool is_retired() const { return is_retired_; }
  bool caller_has_context() const override { return glx_.glXGetCurrentContext() != nullptr; }
  bool caller_has_shared_context() const override { return glx_.glXGetCurrentContext() == shared_; }
  void retire() override;

 private:
  static void require_success(bool succeeded, const char* failure) {
    require(succeeded, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "{}", failure);
  }

  struct Origin {
    int screen = -1;
    int config_id = 0;
  };

  Origin origin_of(void* shared) const {
    const IgnoredErrors ignored(display_);
    Origin origin;
    glx_.glXQueryContext(display_, shared, GLX_SCREEN, &origin.screen);
    require_success(origin.screen >= 0, "the properties name no context of that X display");
    glx_.glXQueryContext(display_, shared, GLX_FBCONFIG_ID, &origin.config_id);
    require_success(glx_.glXIsDirect(display_, shared), "the context renders in the X server");
    return origin;
  }

  /// Returns the configuration of the application's context or, if that context has none, any
  /// configuration of its screen.
  void* choose_config(Origin origin) const {
    const auto [screen, id] = origin;
    // Even when given an id, Mesa leaves out the configurations that suit no window, unless
    // GLX_DRAWABLE_TYPE is 0.
    const std::array wanted{GLX_DRAWABLE_TYPE, 0, id > 0 ? GLX_FBCONFIG_ID : 0, id, 0};
    int count = 0;
    void** configs = glx_.glXChooseFBConfig(connection_, screen, wanted.data(), &count);
    void* config = configs && count > 0 ? configs[0] : nullptr;
    if (configs) glx_.XFree(configs);
    require_success(config != nullptr, "GLX does not have the context's configuration");
    return config;
  }

  void create(void* shared, void* config) {
    require_success(glx_.glXCreateContextAttribsARB != nullptr, "GLX cannot choose a version");
    // Contexts that share objects must agree on reset notification and on error reporting. GLX
    // cannot be asked what the application chose, so each choice is tried.
    constexpr std::array<std::array<int, 2>, 3> choices{
        {{0, 0},
         {GLX_CONTEXT_RESET_NOTIFICATION_STRATEGY_ARB, GLX_LOSE_CONTEXT_ON_RESET_ARB},
         {GLX_CONTEXT_OPENGL_NO_ERROR_ARB, 1}}};
    for (const int profile :
         {GLX_CONTEXT_COMPATIBILITY_PROFILE_BIT_ARB, GLX_CONTEXT_CORE_PROFILE_BIT_ARB}) {
      for (const auto& [name, value] : choices) {
        // clang-format off
        const std::array attributes{GLX_CONTEXT_MAJOR_VERSION_ARB, 3,
                                    GLX_CONTEXT_MINOR_VERSION_ARB, 2,
                                    GLX_CONTEXT_PROFILE_MASK_ARB, profile, name, value, 0};
        // clang-format on
        context_ =
            glx_.glXCreateContextAttribsARB(connection_, config, shared, 1, attributes.data());
        if (context_) return;
      }
    }
    require_success(false, "GLX makes no context of OpenGL 3.2 that shares with this one");
  }

  const Glx& glx_ = Glx::instance();
  void* const display_;
  /// The connection on which the context is made: either the application's display, or a second
  /// connection that close() closes.
  void* connection_;
  void* shared_ = nullptr;
  void* context_ = nullptr;
  std::atomic<bool> is_retired_ = false;
};

void close_retired(std::vector<std::shared_ptr<GlxContext>>& contexts) {
  std::erase_if(contexts, [](const std::shared_ptr<GlxContext>& context) {
    const bool is_retired = context->is_retired();
    if (is_retired) context->close();
    return is_retired;
  });
}

void GlxContext::retire() {
  is_retired_ = true;
  if (is_cut_off() || glx_.glXGetCurrentDisplay() != display_) return;
  Displays& displays = Displays::instance();
  const std::lock_guard lock(displays.mutex);
  const auto found = displays.contexts.find(display_);
  if (found != displays.contexts.end()) close_retired(found->second);
}

/// XCloseDisplay calls this function before GLX's own handler, which was added earlier.
int close_all(void* display, void* /*extension*/) {
  const NoCancellation no_cancellation;
  if (is_cut_off()) return 0;
  Displays& displays = Displays::instance();
  const std::lock_guard lock(displays.mutex);
  const auto closing = displays.contexts.extract(display);
  if (closing.empty()) return 0;
  for (const std::shared_ptr<GlxContext>& context : closing.mapped()) context->close();
  return 0;
}

}  // namespace

std::shared_ptr<OwnContext> share_with_glx(void* display, void* context) {
  const Glx& glx = Glx::instance();
  const auto own = std::make_shared<GlxContext>(display);
  Displays& displays = Displays::instance();
  const std::lock_guard lock(displays.mutex);
  try {
    own->open(context);
    if (!displays.contexts.contains(display)) {
      const int* extension = glx.XAddExtension(display);
      require(extension != nullptr, CL_OUT_OF_HOST_MEMORY, "Xlib has no memory");
      glx.XESetCloseDisplay(display, *extension, close_all);
    }
    close_retired(displays.contexts[display]);
    displays.contexts[display].push_back(own);
  } catch (...) {
    own->close();
    throw;
  }
  return own;
}

}  // namespace clutch::gl
