#pragma once

#include <string_view>

#include "abi/program_binary.h"

/// Whether a program binary is PTX text, as NVIDIA's OpenCL returns it and as nvcc writes it.
namespace clutch {

bool is_ptx(std::string_view bytes);

/// Describes the PTX's kernels, and rewrites the code that relies on NVIDIA's OpenCL so that it
/// works in a CUDA launch. The result has native code and no bitcode. Throws CL_INVALID_BINARY with
/// the cause. The instructions are checked later, by the driver, when the program is built.
ProgramBinary adopt_ptx(std::string_view text, const Target& target);

}  // namespace clutch
