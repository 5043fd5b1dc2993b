// Frames on a texture that is shared with OpenGL.

#include <array>
#include <cstdlib>

#include "gl/functions.h"
#include "graphics/graphics.h"

namespace bench {
namespace {

using namespace clutch::gl;

#define EGL(name, ...) library_function<__VA_ARGS__>("libEGL.so.1", #name)
#define GLX(name, ...) library_function<__VA_ARGS__>("libGL.so.1", #name)

bool has_x_display() {
  const char* name = std::getenv("DISPLAY");
  return name && *name;
}

/// A context that is current, with no window. It is GLX's if there is an X display, as NVIDIA's
/// OpenCL may share with no other, and else that of the first of EGL's devices that gives one.
class HeadlessGl : public Functions {
 public:
  HeadlessGl()
      : Functions{has_x_display() ? GLX(glXGetProcAddressARB, void*(const char*))
                                  : EGL(eglGetProcAddress, void*(const char*))} {
    if (!(has_x_display() ? open_glx() : open_egl())) throw Unsupported();
  }

  void* display = nullptr;
  void* context = nullptr;

 private:
  bool open_glx() {
    constexpr int GLX_DRAWABLE_TYPE = 0x8010, GLX_PBUFFER_BIT = 0x4, GLX_RGBA_TYPE = 0x8014;
    constexpr int GLX_PBUFFER_HEIGHT = 0x8040, GLX_PBUFFER_WIDTH = 0x8041;
    using XId = unsigned long;
    display = library_function<void*(const char*)>("libX11.so.6", "XOpenDisplay")(nullptr);
    if (!display) return false;
    const std::array wanted{GLX_DRAWABLE_TYPE, GLX_PBUFFER_BIT, 0};
    int count = 0;
    void** configs = GLX(glXChooseFBConfig, void**(void*, int, const int*, int*))(
        display, 0, wanted.data(), &count);
    if (count == 0) return false;
    const std::array size{GLX_PBUFFER_WIDTH, 16, GLX_PBUFFER_HEIGHT, 16, 0};
    const XId surface =
        GLX(glXCreatePbuffer, XId(void*, void*, const int*))(display, *configs, size.data());
    context = GLX(glXCreateNewContext, void*(void*, void*, int, void*, int))(
        display, *configs, GLX_RGBA_TYPE, nullptr, 1);
    return context && GLX(glXMakeContextCurrent, int(void*, XId, XId, void*))(display, surface,
                                                                              surface, context);
  }

  bool open_egl() {
    const auto list = reinterpret_cast<unsigned (*)(int, void**, int*)>(find("eglQueryDevicesEXT"));
    std::array<void*, 16> devices{};
    int count = 0;
    if (list) list(devices.size(), devices.data(), &count);
    for (int index = 0; index < count; ++index) {
      if (open(devices.at(index))) return true;
    }
    return false;
  }

  bool open(void* device) {
    constexpr int EGL_SURFACE_TYPE = 0x3033, EGL_NONE = 0x3038, EGL_RENDERABLE_TYPE = 0x3040;
    constexpr int EGL_PBUFFER_BIT = 0x1, EGL_OPENGL_BIT = 0x8;
    constexpr unsigned EGL_OPENGL_API = 0x30A2, EGL_PLATFORM_DEVICE_EXT = 0x313F;
    display = EGL(eglGetPlatformDisplay, void*(unsigned, void*, void*))(EGL_PLATFORM_DEVICE_EXT,
                                                                        device, nullptr);
    if (!EGL(eglInitialize, unsigned(void*, int*, int*))(display, nullptr, nullptr)) return false;
    EGL(eglBindAPI, unsigned(unsigned))(EGL_OPENGL_API);
    const std::array wanted{EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
                            EGL_NONE};
    void* config = nullptr;
    int count = 0;
    EGL(eglChooseConfig, unsigned(void*, const int*, void**, int, int*))(display, wanted.data(),
                                                                         &config, 1, &count);
    context =
        EGL(eglCreateContext, void*(void*, void*, void*, int*))(display, config, nullptr, nullptr);
    return context && EGL(eglMakeCurrent, unsigned(void*, void*, void*, void*))(display, nullptr,
                                                                                nullptr, context);
  }
};

/// A 4K texture that a kernel paints anew in each frame.
class Screen {
 public:
  static constexpr int width = 3840;
  static constexpr int height = 2160;

  explicit Screen(const Subject& subject) : cl(subject) {
    const auto number = [](void* handle) {
      return reinterpret_cast<cl_context_properties>(handle);
    };
    const std::array<cl_context_properties, 7> properties{
        CL_CONTEXT_PLATFORM,
        number(cl::Platform(cl.device.getInfo<CL_DEVICE_PLATFORM>())()),
        CL_GL_CONTEXT_KHR,
        number(gl.context),
        has_x_display() ? CL_GLX_DISPLAY_KHR : CL_EGL_DISPLAY_KHR,
        number(gl.display),
        0};
    cl_int code = CL_SUCCESS;
    cl.context =
        cl::Context(clCreateContext(properties.data(), 1, &cl.device(), nullptr, nullptr, &code));
    // NVIDIA's driver can share even where it does not list the extension.
    if (code != CL_SUCCESS) throw Unsupported();
    cl.queue = cl::CommandQueue(cl.context, cl.device);
    gl.TexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, width, height);
    gl.FramebufferTexture2D(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D,
                            texture_.name(), 0);
    gl.Finish();
    shared_ = {cl::ImageGL(cl.context, CL_MEM_WRITE_ONLY, GL_TEXTURE_2D, 0, texture_.name())};
    paint_ = cl.kernel(R"(kernel void paint(write_only image2d_t screen, uint frame) {
        const uint x = get_global_id(0), y = get_global_id(1);
        write_imagef(screen, (int2)(x, y), convert_float4((uint4)(x, y, frame, x + y) & 255) / 255);
      })",
                       shared_[0]);
  }

  /// OpenGL clears the texture, so that each API has work in each frame.
  void draw() const { reinterpret_cast<void (*)(Enum)>(clear_)(GL_COLOR_BUFFER_BIT); }

  void compute() {
    paint_.setArg(1, ++frame_);
    cl.queue.enqueueAcquireGLObjects(&shared_);
    cl.queue.enqueueNDRangeKernel(paint_, cl::NullRange, {width, height}, {32, 8});
    cl.queue.enqueueReleaseGLObjects(&shared_);
  }

  void finish() const {
    cl.queue.finish();
    gl.Finish();
  }

  /// OpenGL must find the last frame there.
  void check_texels() const {
    std::vector<Word> texels(std::size_t{width} * height);
    gl.GetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
    for (Word index = 0; index < texels.size(); ++index) {
      const Word x = index % width;
      const Word y = index / width;
      expect(texels[index] == (x % 256 | y % 256 << 8 | frame_ % 256 << 16 | (x + y) << 24));
    }
  }

 private:
  static const HeadlessGl& headless() {
    static const HeadlessGl one;
    return one;
  }

  const HeadlessGl& gl = headless();
  void* const clear_ = gl.find("glClear");
  const Scratch texture_ = Scratch::texture(gl, GL_TEXTURE_2D);
  const Scratch framebuffer_ = Scratch::framebuffer(gl, GL_DRAW_FRAMEBUFFER);
  Workbench cl;
  std::vector<cl::Memory> shared_;
  cl::Kernel paint_;
  Word frame_ = 0;
};

auto frames(int in_a_row, bool draws) {
  return [=](Subject& subject, std::size_t /*count*/) {
    Screen screen(subject);
    const double time = warm_median_seconds([&] {
      for (int frame = 0; frame < in_a_row; ++frame) {
        if (draws) screen.draw();
        screen.compute();
      }
      screen.finish();
    });
    screen.check_texels();
    return 1e6 * time / in_a_row;
  };
}

}  // namespace

std::vector<Row> all_rows() {
  std::vector<Row> rows{
      {"gl-frame", "us", "acquire, a kernel and release on a 4K texture, and a finish of each API",
       frames(1, false)},
      {"gl-frames-in-a-row", "us", "one of 16 such frames that OpenGL clears, with one finish",
       frames(16, true)},
  };
  for (const Row& row : vulkan_rows()) rows.push_back(row);
  return rows;
}

}  // namespace bench
