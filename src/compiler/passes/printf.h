#pragma once

#include "abi/executable.h"

namespace llvm {
class Module;
}

namespace clutch {

/// The builtin that a lowered printf calls for room.
constexpr const char* printf_reserve = "__clutch_printf_reserve";

/// Turns each printf into code that writes a record as abi/printf_buffer.h describes, and lists the
/// literal formats and strings in `executable`.
void lower_printf(llvm::Module& module, Executable& executable);

}  // namespace clutch
