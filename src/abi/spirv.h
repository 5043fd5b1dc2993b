#pragma once

#include <cstdint>
#include <string_view>

/// What the compiler and the library agree on about SPIR-V.
namespace clutch {

/// The first bytes of a module.
constexpr std::string_view spirv_magic = "\x03\x02\x23\x07";

/// Modules of SPIR-V 1.0 up to this minor version are taken.
constexpr std::uint32_t newest_spirv_minor = 4;

/// False in a build that lacked Khronos's translator.
bool takes_spirv();

/// The version of OpenCL, and the newest of OpenCL C, is 3.1 with SPIR-V and 3.0 without.
inline std::uint32_t opencl_minor_version() { return takes_spirv() ? 1 : 0; }

}  // namespace clutch
