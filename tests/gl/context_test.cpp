// Which contexts of OpenGL's can be shared with, and how long each side's lasts.

#include <filesystem>
#include <future>

#include "gl/shared_fixture.h"
#include "support/process.h"

namespace clutch::test {
namespace {

std::size_t thread_count() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

TEST_CASE("Properties that name no context to share with are refused") {
  EACH_KIND(kind);
  using List = std::vector<cl_context_properties>;
  const Shared s(kind);
  const List good = s.gl.properties();
  const auto with = [&](const List& more) {
    List list = good;
    list.insert(list.end() - 1, more.begin(), more.end());
    return list;
  };
  const auto changed = [&](std::size_t index, const void* value) {
    List list = good;
    list[index] = reinterpret_cast<cl_context_properties>(value);
    return list;
  };
  const auto query = reinterpret_cast<clGetGLContextInfoKHR_fn>(
      clGetExtensionFunctionAddressForPlatform(s.platform, "clGetGLContextInfoKHR"));
  const Bytes no_context(4096);
  for (const auto& [list, code] : std::vector<std::pair<List, cl_int>>{
           {changed(3, no_context.data()), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR},
           {changed(3, nullptr), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR},
           {changed(5, nullptr), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR},
           {with({s.gl.is_glx ? CL_EGL_DISPLAY_KHR : CL_GLX_DISPLAY_KHR, 1}), CL_INVALID_OPERATION},
           {{good[0], good[1], good[2], good[3], CL_WGL_HDC_KHR, 1, 0}, CL_INVALID_OPERATION},
           {with({CL_CONTEXT_INTEROP_USER_SYNC, CL_TRUE}), CL_INVALID_PROPERTY}}) {
    CHECK(refusal(clCreateContext, list.data(), 1, &s.device, nullptr, nullptr) == code);
    CHECK(query(list.data(), CL_DEVICES_FOR_GL_CONTEXT_KHR, 0, nullptr, nullptr) == code);
  }
  CHECK(query(with({0x1234, 1}).data(), CL_DEVICES_FOR_GL_CONTEXT_KHR, 0, nullptr, nullptr) ==
        CL_INVALID_VALUE);
  CHECK(query(good.data(), 0x1234, 0, nullptr, nullptr) == CL_INVALID_VALUE);
  CHECK(info_array<cl_device_id>(query, good.data(), CL_DEVICES_FOR_GL_CONTEXT_KHR) == s.devices);
  CHECK(info<cl_device_id>(query, good.data(), CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR) == s.device);
  CHECK(info_array<cl_context_properties>(clGetContextInfo, s.context, CL_CONTEXT_PROPERTIES) ==
        good);
}

TEST_CASE("A context that reports no errors, or reports resets, is shared") {
  EACH_KIND(kind);
  const Shared s(kind, GENERATE(Manner::reports_no_errors, Manner::reports_resets));
  const Buffer buffer = s.share_buffer(s.gl_buffer(Bytes(4, 1)));
  s.acquire(buffer);
  CHECK(s.read<std::uint8_t>(buffer) == Bytes(4, 1));
}

TEST_CASE("The application may destroy its context and its display first") {
  EACH_KIND(kind);
  Shared s(kind);
  const Buffer buffer = s.share_buffer(s.gl_buffer(Bytes(4, 1)), CL_MEM_READ_ONLY);
  s.gl.destroy();
  s.acquire(buffer);
  CHECK(s.read<std::uint8_t>(buffer) == Bytes(4, 1));
  s.gl.close_display();
  // EGL keeps a context for as long as it is current.
  CHECK(outcome_of_acquire(s, buffer) == (s.gl.is_glx ? CL_OUT_OF_RESOURCES : CL_COMPLETE));
}

TEST_CASE("Clutch's own context goes with OpenCL's") {
  EACH_KIND(kind);
  const Shared s(kind);
  const std::size_t before = thread_count();
  constexpr std::size_t contexts = 12;
  for (std::size_t index = 0; index < contexts; ++index) {
    const Context brief(create(clCreateContextFromType, s.gl.properties().data(),
                               CL_DEVICE_TYPE_ALL, nullptr, nullptr));
  }
  CHECK(eventually([&] { return thread_count() < before + contexts / 2; }));
}

TEST_CASE("A program may hold its Display's lock", "[glx]") {
  call<int>(xlib, "XInitThreads");
  const GlContext gl("glx");
  call(xlib, "XLockDisplay", gl.display);
  CHECK(clReleaseContext(create(clCreateContextFromType, gl.properties().data(), CL_DEVICE_TYPE_ALL,
                                nullptr, nullptr)) == CL_SUCCESS);
  call(xlib, "XUnlockDisplay", gl.display);
}

TEST_CASE("child: exit during copies", "[.child]") {
  const Fixture plain;
  for (const char* library : {egl, glx, xlib}) CHECK(!dlopen(library, RTLD_NOW | RTLD_NOLOAD));

  // This runs after Clutch's own handler, as the clean-up of a toolkit does.
  static Shared* shared = nullptr;
  std::atexit([] { shared->gl.close_display(); });
  shared = new Shared(kinds_of_context().back());
  static const Shared& s = *shared;
  static const Buffer& buffer = *new Buffer(s.share_buffer(s.gl_buffer(Bytes(1 << 22))));
  // With no current context, nothing waits.
  std::async(std::launch::async, [] {
    for (int frame = 0; frame < 200; ++frame) {
      s.acquire(buffer);
      s.release(buffer);
    }
  }).get();
}

TEST_CASE("OpenGL's libraries are opened on first use, and a program may exit during copies") {
  check_child("child: exit during copies");
}

}  // namespace
}  // namespace clutch::test
