#pragma once

#include <string>

#include "abi/program_binary.h"
#include "device/context.h"

/// cl_khr_initialize_memory: the programs of a context that asks for it are compiled so that their
/// kernels start with zeros in local or private memory.
namespace clutch {

/// Returns the options to put before the application's, each followed by a space.
std::string zeroing_options(const Context& context);

/// Whether the binary's native code zeroes all that the context asks for.
bool zeroes_enough(const ProgramBinary& binary, const Context& context);

}  // namespace clutch
