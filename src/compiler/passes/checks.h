#pragma once

#include <llvm/IR/Module.h>

namespace clutch {

/// Rejects a program in which a function calls itself, however indirectly.
void reject_recursion(llvm::Module& module);

/// Rejects a program that uses a function or a variable that nothing defines.
void reject_undefined(const llvm::Module& module);

/// Rejects a call to or from SPIR-V whose types are not the function's. Clang's ABI may pass a
/// structure or a private pointer otherwise than SPIR-V does.
void reject_mismatched_calls(const llvm::Module& module);

}  // namespace clutch
