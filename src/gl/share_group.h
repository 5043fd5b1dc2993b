#pragma once

#include <CL/cl.h>

#include <memory>
#include <span>

#include "device/context.h"
#include "gl/own_context.h"

namespace clutch::gl {

bool is_gl_property(cl_context_properties name);

/// Whether a context's properties ask for sharing. If the properties contradict each other, throws
/// the code that the specification gives for clCreateContext.
bool asks_for_sharing(std::span<const cl_context_properties> properties);

/// Gives access to the objects of the OpenGL context that an OpenCL context was made from. Get the
/// group with `context.part<ShareGroup>()`. Any thread may use the group.
class ShareGroup {
 public:
  /// Throws CL_INVALID_CONTEXT if the context was not made from an OpenGL context.
  explicit ShareGroup(Context& context);
  /// If the properties name no usable OpenGL context, throws the code that the specification gives
  /// for clCreateContext.
  ShareGroup(std::span<const cl_context_properties> properties, std::span<Device* const> devices);
  ShareGroup(const ShareGroup&) = delete;
  ShareGroup& operator=(const ShareGroup&) = delete;

  OwnContext& own_context() const { return *own_; }
  /// Returns a reference that keeps Clutch's context open. The context is retired once the group
  /// and all such references have been destroyed.
  std::shared_ptr<OwnContext> keep_own_context() const { return own_; }
  /// The device that OpenGL runs on, or null unless that device is one of the group's and
  /// has a GlInterop.
  Device* device() const { return device_; }

 private:
  const std::shared_ptr<OwnContext> own_;
  Device* device_ = nullptr;
};

}  // namespace clutch::gl
