#pragma once

#include <cstdint>
#include <string>

namespace clutch {

enum class TargetFamily : std::uint8_t { cpu, nvptx, amdgcn };

/// The device that the compiler is to make code for.
struct Target {
  TargetFamily family = TargetFamily::cpu;
  /// "cpu", "sm_90" or "gfx942". The compiler takes the newest `sm_` it knows at or below this one.
  std::string processor = "cpu";
  /// The CUDA version that the driver supports, as 1000 * major + 10 * minor, which bounds the PTX
  /// version. Zero asks for the oldest PTX that the processor allows.
  std::uint32_t driver_version = 0;

  bool operator==(const Target&) const = default;
};

}  // namespace clutch
