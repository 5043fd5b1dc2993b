#pragma once

#include <cstdint>
#include <string_view>

/// What the compiler and the library agree on about SPIR-V.
namespace clutch {

/// The first bytes of a module.
constexpr std::string_view spirv_magic = "\x03\x02\x23\x07";

/// Clutch accepts SPIR-V from 1.0 up to this minor version.
constexpr std::uint32_t newest_spirv_minor = 6;

}  // namespace clutch
