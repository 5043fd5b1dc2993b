#pragma once

#include <CL/cl_gl.h>
#include <dlfcn.h>

#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "gl/functions.h"
#include "support/fixture.h"

/// The application's side of OpenGL. The libraries are opened at run time, and a missing one fails
/// the test.
namespace clutch::test {

using namespace gl;

constexpr Enum GL_INVALID_ENUM = 0x0500;
constexpr Enum GL_RGB = 0x1907;
constexpr Enum GL_RGB8 = 0x8051;
constexpr Enum GL_TEXTURE_BINDING_2D = 0x8069;
constexpr Enum GL_ARRAY_BUFFER = 0x8892;
constexpr Enum GL_ARRAY_BUFFER_BINDING = 0x8894;

constexpr int EGL_NONE = 0x3038;
constexpr int EGL_CONTEXT_MAJOR_VERSION = 0x3098;
constexpr int EGL_OPENGL_ES_API = 0x30A0;
constexpr int EGL_OPENGL_API = 0x30A2;
constexpr int EGL_CONTEXT_OPENGL_NO_ERROR_KHR = 0x31B3;
constexpr int EGL_PLATFORM_SURFACELESS_MESA = 0x31DD;
constexpr int EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY = 0x31BD;
constexpr int EGL_LOSE_CONTEXT_ON_RESET = 0x31BF;
constexpr int GLX_CONTEXT_OPENGL_NO_ERROR_ARB = 0x31B3;
constexpr int GLX_CONTEXT_RESET_NOTIFICATION_STRATEGY_ARB = 0x8256;
constexpr int GLX_LOSE_CONTEXT_ON_RESET_ARB = 0x8252;

/// What contexts must agree on to share.
enum class Manner { plain, reports_no_errors, reports_resets };

/// Calls a function of a library. The arguments must have the very types of its parameters.
template <class Result = void, class... Args>
Result call(const char* library, const char* name, Args... arguments) {
  void* handle = dlopen(library, RTLD_NOW);
  void* function = handle ? dlsym(handle, name) : nullptr;
  if (!function) throw std::runtime_error(dlerror());
  return reinterpret_cast<Result (*)(Args...)>(function)(arguments...);
}

constexpr const char* egl = "libEGL.so.1";
constexpr const char* glx = "libGL.so.1";
constexpr const char* xlib = "libX11.so.6";

/// Those of "egl", "es" and "glx" that TEST_GL lists, or all of them.
inline std::vector<std::string> kinds_of_context() {
  const char* listed = std::getenv("TEST_GL");
  std::istringstream text(listed ? listed : "egl,es,glx");
  std::vector<std::string> kinds;
  for (std::string kind; std::getline(text, kind, ',');) kinds.push_back(kind);
  return kinds;
}

/// A context with no surface, which is current on the thread that made it.
class GlContext : public Functions {
 public:
  explicit GlContext(const std::string& kind, Manner manner = Manner::plain)
      : Functions{kind == "glx" ? find_in_glx : find_in_egl},
        is_es(kind == "es"),
        is_glx(kind == "glx") {
    is_glx ? open_glx(manner) : open_egl(manner);
    if (!context || current() != context) throw std::runtime_error("no context of " + kind);
    PixelStorei(GL_PACK_ALIGNMENT, 1);
    PixelStorei(GL_UNPACK_ALIGNMENT, 1);
  }
  ~GlContext() {
    try {
      destroy();
      if (is_glx) close_display();
    } catch (...) {
      std::abort();
    }
  }
  GlContext(const GlContext&) = delete;
  GlContext& operator=(const GlContext&) = delete;

  /// For a function that Clutch itself does not call.
  template <class... Args>
  void other(const char* name, Args... arguments) const {
    reinterpret_cast<void (*)(Args...)>(find(name))(arguments...);
  }

  void* current() const {
    return is_glx ? call<void*>(glx, "glXGetCurrentContext")
                  : call<void*>(egl, "eglGetCurrentContext");
  }

  std::vector<cl_context_properties> properties() const {
    const auto number = [](void* handle) {
      return reinterpret_cast<cl_context_properties>(handle);
    };
    return {CL_CONTEXT_PLATFORM,
            number(clutch_platform()),
            CL_GL_CONTEXT_KHR,
            number(context),
            is_glx ? CL_GLX_DISPLAY_KHR : CL_EGL_DISPLAY_KHR,
            number(display),
            0};
  }

  void destroy() {
    if (!context) return;
    if (is_glx) {
      call<int>(glx, "glXMakeContextCurrent", display, 0UL, 0UL, nullptr);
      call(glx, "glXDestroyContext", display, context);
    } else {
      call<unsigned>(egl, "eglMakeCurrent", display, nullptr, nullptr, nullptr);
      call<unsigned>(egl, "eglDestroyContext", display, context);
    }
    context = nullptr;
  }

  void close_display() {
    if (!display) return;
    is_glx ? call<int>(xlib, "XCloseDisplay", display) : call<int>(egl, "eglTerminate", display);
    display = nullptr;
  }

  const bool is_es;
  const bool is_glx;
  void* display = nullptr;
  void* context = nullptr;

 private:
  static void* find_in_egl(const char* name) { return call<void*>(egl, "eglGetProcAddress", name); }
  static void* find_in_glx(const char* name) {
    return call<void*>(glx, "glXGetProcAddressARB", name);
  }

  void open_egl(Manner manner) {
    display =
        call<void*>(egl, "eglGetPlatformDisplay", EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
    if (!call<unsigned>(egl, "eglInitialize", display, nullptr, nullptr)) {
      // A vendor's driver may lack Mesa's platform.
      constexpr int EGL_PLATFORM_DEVICE_EXT = 0x313F;
      void* device = nullptr;
      int count = 0;
      reinterpret_cast<unsigned (*)(int, void**, int*)>(find("eglQueryDevicesEXT"))(1, &device,
                                                                                    &count);
      display = call<void*>(egl, "eglGetPlatformDisplay", EGL_PLATFORM_DEVICE_EXT, device, nullptr);
      call<unsigned>(egl, "eglInitialize", display, nullptr, nullptr);
    }
    call<unsigned>(egl, "eglBindAPI", is_es ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    int attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE, 1, EGL_NONE};
    if (manner == Manner::reports_no_errors) attributes[2] = EGL_CONTEXT_OPENGL_NO_ERROR_KHR;
    if (manner == Manner::reports_resets) {
      attributes[2] = EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY;
      attributes[3] = EGL_LOSE_CONTEXT_ON_RESET;
    }
    context = call<void*>(egl, "eglCreateContext", display, nullptr, nullptr, attributes);
    call<unsigned>(egl, "eglMakeCurrent", display, nullptr, nullptr, context);
  }

  void open_glx(Manner manner) {
    display = call<void*>(xlib, "XOpenDisplay", nullptr);
    if (!display) throw std::runtime_error("there is no X server: use xvfb-run");
    // The first of these may suit no window.
    constexpr int GLX_DRAWABLE_TYPE = 0x8010, GLX_PBUFFER_BIT = 0x4;
    const int wanted[] = {GLX_DRAWABLE_TYPE, GLX_PBUFFER_BIT, 0};
    int count = 0;
    void** configs = call<void**>(glx, "glXChooseFBConfig", display, 0, wanted, &count);
    if (count == 0) throw std::runtime_error("the X server has no GLX");
    constexpr int GLX_CONTEXT_MAJOR_VERSION_ARB = 0x2091;
    int attributes[] = {GLX_CONTEXT_MAJOR_VERSION_ARB, 3, 0, 1, 0};
    if (manner == Manner::reports_no_errors) attributes[2] = GLX_CONTEXT_OPENGL_NO_ERROR_ARB;
    if (manner == Manner::reports_resets) {
      attributes[2] = GLX_CONTEXT_RESET_NOTIFICATION_STRATEGY_ARB;
      attributes[3] = GLX_LOSE_CONTEXT_ON_RESET_ARB;
    }
    using Create = void* (*)(void*, void*, void*, int, const int*);
    context = reinterpret_cast<Create>(find("glXCreateContextAttribsARB"))(display, configs[0],
                                                                           nullptr, 1, attributes);
    call<int>(xlib, "XFree", configs);
    call<int>(glx, "glXMakeContextCurrent", display, 0UL, 0UL, context);
  }
};

}  // namespace clutch::test
