#pragma once

#include <string_view>

#include "abi/program_binary.h"

/// PTX text as a program binary, as NVIDIA's OpenCL returns it and as nvcc writes it.
namespace clutch {

bool is_ptx(std::string_view bytes);

/// Describes the kernels, and rewrites what the code expects of NVIDIA's OpenCL so that a CUDA
/// launch provides it. The result has native code and no bitcode. Throws CL_INVALID_BINARY with the
/// cause. It does not check the instructions, which the driver does when the program is built.
ProgramBinary adopt_ptx(std::string_view text, const Target& target);

}  // namespace clutch
