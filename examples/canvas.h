#pragma once

#include <dlfcn.h>
#include <zlib.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

// What particles.cpp draws on. A real program would take this from GLFW or SDL. The example opens
// the libraries when it runs, and declares the little that it uses, so it builds with no headers.

constexpr unsigned GL_POINTS = 0x0000;
constexpr unsigned GL_ONE = 0x0001;
constexpr unsigned GL_BLEND = 0x0BE2;
constexpr unsigned GL_UNSIGNED_BYTE = 0x1401;
constexpr unsigned GL_FLOAT = 0x1406;
constexpr unsigned GL_RGB = 0x1907;
constexpr unsigned GL_COLOR_BUFFER_BIT = 0x4000;
constexpr unsigned GL_VERTEX_ARRAY = 0x8074;
constexpr unsigned GL_COLOR_ARRAY = 0x8076;
constexpr unsigned GL_ARRAY_BUFFER = 0x8892;
constexpr unsigned GL_DYNAMIC_DRAW = 0x88E8;

/// A function of a library, which is opened on the first call.
#define LOADED(library, name, ...)                                   \
  inline constexpr auto name = [](auto... arguments) {               \
    static auto* const function = load<__VA_ARGS__>(library, #name); \
    return function(arguments...);                                   \
  }

template <class Signature>
Signature* load(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW);
  void* function = handle ? dlsym(handle, name) : nullptr;
  if (!function) throw std::runtime_error(dlerror());
  return reinterpret_cast<Signature*>(function);
}

using XId = unsigned long;
LOADED("libX11.so.6", XOpenDisplay, void*(const char*));
LOADED("libX11.so.6", XDefaultRootWindow, XId(void*));
LOADED("libX11.so.6", XCreateSimpleWindow, XId(void*, XId, int, int, int, int, int, XId, XId));
LOADED("libX11.so.6", XStoreName, int(void*, XId, const char*));
LOADED("libX11.so.6", XInternAtom, XId(void*, const char*, int));
LOADED("libX11.so.6", XSetWMProtocols, int(void*, XId, XId*, int));
LOADED("libX11.so.6", XMapWindow, int(void*, XId));
LOADED("libX11.so.6", XCheckTypedEvent, int(void*, int, void*));

LOADED("libEGL.so.1", eglGetPlatformDisplay, void*(unsigned, void*, const void*));
LOADED("libEGL.so.1", eglGetProcAddress, void*(const char*));
LOADED("libEGL.so.1", eglInitialize, unsigned(void*, int*, int*));
LOADED("libEGL.so.1", eglBindAPI, unsigned(unsigned));
LOADED("libEGL.so.1", eglChooseConfig, unsigned(void*, const int*, void**, int, int*));
LOADED("libEGL.so.1", eglCreateWindowSurface, void*(void*, void*, XId, const int*));
LOADED("libEGL.so.1", eglCreatePbufferSurface, void*(void*, void*, const int*));
LOADED("libEGL.so.1", eglCreateContext, void*(void*, void*, void*, const int*));
LOADED("libEGL.so.1", eglMakeCurrent, unsigned(void*, void*, void*, void*));
LOADED("libEGL.so.1", eglSwapBuffers, unsigned(void*, void*));

LOADED("libGL.so.1", glBindBuffer, void(unsigned, unsigned));
LOADED("libGL.so.1", glBlendFunc, void(unsigned, unsigned));
LOADED("libGL.so.1", glBufferData, void(unsigned, std::size_t, const void*, unsigned));
LOADED("libGL.so.1", glClear, void(unsigned));
LOADED("libGL.so.1", glColorPointer, void(int, unsigned, int, std::uintptr_t));
LOADED("libGL.so.1", glDrawArrays, void(unsigned, int, int));
LOADED("libGL.so.1", glEnable, void(unsigned));
LOADED("libGL.so.1", glEnableClientState, void(unsigned));
LOADED("libGL.so.1", glGenBuffers, void(int, unsigned*));
LOADED("libGL.so.1", glReadPixels, void(int, int, int, int, unsigned, unsigned, void*));
LOADED("libGL.so.1", glScalef, void(float, float, float));
LOADED("libGL.so.1", glVertexPointer, void(int, unsigned, int, std::uintptr_t));

/// An OpenGL context that is current, on a window if EGL can use an X display and else off screen.
class Canvas {
 public:
  static constexpr int width = 640;
  static constexpr int height = 360;

  Canvas() {
    constexpr unsigned EGL_PLATFORM_DEVICE_EXT = 0x313F, EGL_PLATFORM_X11_KHR = 0x31D5;
    constexpr unsigned EGL_PLATFORM_SURFACELESS_MESA = 0x31DD;

    const char* name = std::getenv("DISPLAY");
    if (name && *name) x_ = XOpenDisplay(name);
    if (x_ && open(EGL_PLATFORM_X11_KHR, x_)) return;
    x_ = nullptr;
    if (open(EGL_PLATFORM_SURFACELESS_MESA, nullptr)) return;
    const auto list_devices =
        reinterpret_cast<unsigned (*)(int, void**, int*)>(eglGetProcAddress("eglQueryDevicesEXT"));
    void* device = nullptr;
    int count = 0;
    if (list_devices) list_devices(1, &device, &count);
    if (!open(EGL_PLATFORM_DEVICE_EXT, device))
      throw std::runtime_error("EGL gives no OpenGL context");
  }

  bool is_window() const { return x_ != nullptr; }
  void* display() const { return display_; }
  void* context() const { return context_; }

  /// Shows the frame. Returns false once the user has closed the window.
  bool show() const {
    constexpr int client_message = 33;
    std::array<long, 24> event{};
    eglSwapBuffers(display_, surface_);
    return !x_ || !XCheckTypedEvent(x_, client_message, event.data());
  }

  /// The frame that is being drawn, as a PNG has it: from the top, with a zero before each row.
  static std::vector<std::uint8_t> rows() {
    constexpr std::size_t pitch = 1 + 3 * width;
    std::vector<std::uint8_t> rows(pitch * height);
    for (int y = 0; y < height; ++y) {
      glReadPixels(0, height - 1 - y, width, 1, GL_RGB, GL_UNSIGNED_BYTE, &rows[y * pitch + 1]);
    }
    return rows;
  }

  static void write_png(const char* path, const std::vector<std::uint8_t>& rows) {
    const auto big_endian = [](std::uint32_t n) {
      return std::string{char(n >> 24), char(n >> 16), char(n >> 8), char(n)};
    };
    const auto chunk = [&](const std::string& body) {
      const uLong sum = crc32(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
      return big_endian(body.size() - 4) + body + big_endian(sum);
    };
    uLongf size = compressBound(rows.size());
    std::string packed(size, 0);
    const int code =
        compress2(reinterpret_cast<Bytef*>(packed.data()), &size, rows.data(), rows.size(), 9);
    const std::string rgb_8{8, 2, 0, 0, 0};
    std::ofstream file(path, std::ios::binary);
    file << "\x89PNG\r\n\x1A\n"
         << chunk("IHDR" + big_endian(width) + big_endian(height) + rgb_8)
         << chunk("IDAT" + packed.substr(0, size)) << chunk("IEND") << std::flush;
    if (code != Z_OK || !file) throw std::runtime_error(std::string("cannot write ") + path);
  }

 private:
  /// Returns whether that platform of EGL's has given a context.
  bool open(unsigned platform, void* native) {
    constexpr int EGL_BLUE_SIZE = 0x3022, EGL_SURFACE_TYPE = 0x3033, EGL_NONE = 0x3038;
    constexpr int EGL_RENDERABLE_TYPE = 0x3040, EGL_HEIGHT = 0x3056, EGL_WIDTH = 0x3057;
    constexpr int EGL_PBUFFER_BIT = 0x1, EGL_WINDOW_BIT = 0x4, EGL_OPENGL_BIT = 0x8;
    constexpr unsigned EGL_OPENGL_API = 0x30A2;

    display_ = eglGetPlatformDisplay(platform, native, nullptr);
    eglInitialize(display_, nullptr, nullptr);
    eglBindAPI(EGL_OPENGL_API);
    const int kind = x_ ? EGL_WINDOW_BIT : EGL_PBUFFER_BIT;
    const std::array wanted{
        EGL_SURFACE_TYPE, kind, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_BLUE_SIZE, 8, EGL_NONE};
    void* config = nullptr;
    int count = 0;
    eglChooseConfig(display_, wanted.data(), &config, 1, &count);
    if (count == 0) return false;
    const std::array size{EGL_WIDTH, width, EGL_HEIGHT, height, EGL_NONE};
    surface_ = x_ ? eglCreateWindowSurface(display_, config, open_window(), nullptr)
                  : eglCreatePbufferSurface(display_, config, size.data());
    context_ = eglCreateContext(display_, config, nullptr, nullptr);
    return surface_ && context_ && eglMakeCurrent(display_, surface_, surface_, context_);
  }

  XId open_window() const {
    const XId window =
        XCreateSimpleWindow(x_, XDefaultRootWindow(x_), 0, 0, width, height, 0, 0, 0);
    XId closing = XInternAtom(x_, "WM_DELETE_WINDOW", 0);
    XSetWMProtocols(x_, window, &closing, 1);
    XStoreName(x_, window, "Particles");
    XMapWindow(x_, window);
    return window;
  }

  void* x_ = nullptr;
  void* display_ = nullptr;
  void* surface_ = nullptr;
  void* context_ = nullptr;
};
