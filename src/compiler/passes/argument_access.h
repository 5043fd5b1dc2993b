#pragma once

#include "abi/executable.h"

namespace llvm {
class Function;
}

/// What follows from a kernel only reading an argument. Both need its variables in registers.
namespace clutch {

/// Sets ArgumentInfo::written and ArgumentInfo::used.
void find_written_arguments(const llvm::Function& kernel, KernelInfo& info);

/// A kernel hands a copy of each structure to the function that holds its body. This spares the
/// copy where the body only reads it, as on a GPU one with a variable index would be in memory.
void read_structures_in_place(llvm::Function& kernel);

}  // namespace clutch
