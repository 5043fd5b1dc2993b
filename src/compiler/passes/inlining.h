#pragma once

#include <llvm/IR/Module.h>

namespace llvm {
class TargetMachine;
}

namespace clutch {

/// Marks the program's own functions. The module has no builtins yet.
void note_helpers(llvm::Module& module);

/// Inlines each kernel's body, and the helpers that use the launch, local memory, images or a
/// barrier, since their code is best where the kernel's facts are known. A helper stays a function
/// if it is recursive, if the program asks for that, or if its copies would be too large.
void inline_into_kernels(llvm::Module& module, llvm::TargetMachine& machine);

}  // namespace clutch
