#pragma once

#include <CL/opencl.hpp>

#include "subject.h"

namespace bench {

/// Throws Unsupported if the device's platform has no function of that name.
template <class Function>
Function* extension_function(const cl::Device& device, const char* name) {
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  void* function = clGetExtensionFunctionAddressForPlatform(platform(), name);
  if (!function) throw Unsupported();
  return reinterpret_cast<Function*>(function);
}

}  // namespace bench
