#pragma once

#include <string>
#include <string_view>

#include "device/driver.h"

/// Native code for the CPU: ELF shared objects, loaded from memory. Any thread may call these.
namespace clutch::cpu {

/// Each call makes a separate copy, with its own variables. If the dynamic loader rejects the
/// image, the Error is CL_BUILD_PROGRAM_FAILURE.
ModuleHandle load_module(std::string_view image);
void unload_module(ModuleHandle module) noexcept;

/// A CpuKernel, or null if the module has none of that name.
FunctionHandle find_kernel(ModuleHandle module, const std::string& symbol);

}  // namespace clutch::cpu
