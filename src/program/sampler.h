#pragma once

#include <CL/cl.h>

#include <utility>
#include <vector>

#include "abi/image_descriptor.h"
#include "base/object.h"
#include "device/context.h"

namespace clutch {

/// How a kernel reads an image. A sampler never changes, and a kernel copies it when it is set as
/// an argument.
class Sampler : public Object {
 public:
  static constexpr ObjectKind object_kind = ObjectKind::sampler;

  struct Modes {
    bool normalized = true;
    cl_addressing_mode addressing = CL_ADDRESS_CLAMP;
    cl_filter_mode filter = CL_FILTER_NEAREST;
  };

  /// `properties` is kept as the application gave it.
  Sampler(Context& context, Modes modes, std::vector<cl_sampler_properties> properties)
      : Object(object_kind), context_(context), modes_(modes), properties_(std::move(properties)) {}

  Context& context() const { return *context_; }
  const Modes& modes() const { return modes_; }
  const std::vector<cl_sampler_properties>& properties() const { return properties_; }

  SamplerBits bits() const {
    return (modes_.normalized ? 1 : 0) | (modes_.addressing - CL_ADDRESS_NONE) << 1 |
           (modes_.filter == CL_FILTER_LINEAR ? linear_filter : 0x10);
  }

 private:
  Ref<Context> context_;
  Modes modes_;
  std::vector<cl_sampler_properties> properties_;
};

}  // namespace clutch
