#include "gl/share_group.h"

#include <CL/cl_gl.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/forks.h"
#include "base/log.h"
#include "device/interop.h"

namespace clutch::gl {
namespace {

using Properties = std::span<const cl_context_properties>;

constexpr std::array<cl_context_properties, 4> window_systems{
    CL_EGL_DISPLAY_KHR, CL_GLX_DISPLAY_KHR, CL_WGL_HDC_KHR, CL_CGL_SHAREGROUP_KHR};

/// Returns the value of a property, or null, which is the default of each of these properties.
void* handle(Properties properties, cl_context_properties name) {
  const cl_context_properties* value = find_property(properties, name);
  return value ? reinterpret_cast<void*>(*value) : nullptr;
}

Properties properties_of(const Context& context) {
  require(asks_for_sharing(context.properties()), CL_INVALID_CONTEXT,
          "the context was not made from an OpenGL context");
  return context.properties();
}

std::shared_ptr<OwnContext> open(Properties properties) {
  void* context = handle(properties, CL_GL_CONTEXT_KHR);
  void* egl = handle(properties, CL_EGL_DISPLAY_KHR);
  void* glx = handle(properties, CL_GLX_DISPLAY_KHR);
  require(asks_for_sharing(properties) && context && (egl || glx),
          CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
          "sharing needs CL_GL_CONTEXT_KHR, with CL_EGL_DISPLAY_KHR or CL_GLX_DISPLAY_KHR");
  disown_later_forks();
  const auto own = egl ? share_with_egl(egl, context) : share_with_glx(glx, context);
  return {own.get(), [own](OwnContext* unused) { unused->retire(); }};
}

}  // namespace

bool is_gl_property(cl_context_properties name) {
  return name == CL_GL_CONTEXT_KHR || std::ranges::count(window_systems, name) != 0;
}

bool asks_for_sharing(Properties properties) {
  const auto is_set = [&](cl_context_properties name) { return handle(properties, name); };
  const auto systems = std::ranges::count_if(window_systems, is_set);
  if (systems == 0 && !is_set(CL_GL_CONTEXT_KHR)) return false;
  require(!find_property(properties, CL_CONTEXT_INTEROP_USER_SYNC), CL_INVALID_PROPERTY,
          "CL_CONTEXT_INTEROP_USER_SYNC does not go with OpenGL");
  require(systems <= 1, CL_INVALID_OPERATION, "the properties name {} window systems", systems);
  require(!is_set(CL_WGL_HDC_KHR) && !is_set(CL_CGL_SHAREGROUP_KHR), CL_INVALID_OPERATION,
          "Clutch shares with contexts of EGL and GLX, and not of WGL or CGL");
  return true;
}

ShareGroup::ShareGroup(Context& context) : ShareGroup(properties_of(context), context.devices()) {}

ShareGroup::ShareGroup(Properties properties, std::span<Device* const> devices)
    : own_(open(properties)) {
  own_->run([&](const Api& /*gl*/) {
    const auto found = std::ranges::find_if(devices, [](const Device* device) {
      GlInterop* interop = device->driver().gl_interop();
      return interop && interop->runs_current_context();
    });
    if (found != devices.end()) device_ = *found;
  });
  if (device_) {
    log(LogLevel::info, "OpenGL runs on {}, which copies its objects", device_->properties().name);
  } else {
    log(LogLevel::info, "OpenGL's objects will be copied through the host");
  }
}

}  // namespace clutch::gl
