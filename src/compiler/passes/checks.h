#pragma once

#include <llvm/IR/Module.h>

namespace clutch {

/// Rejects the program because `function` is recursive. `why` ends the sentence that says so.
[[noreturn]] void reject_recursive(const llvm::Function& function, llvm::StringRef why);

/// Rejects a program that uses a function or a variable that nothing defines. The module is
/// optimised, so that code which never runs does not count.
void reject_undefined(const llvm::Module& module);

/// Rejects a call to or from SPIR-V whose types are not the function's. Clang's ABI may pass a
/// structure or a private pointer otherwise than SPIR-V does.
void reject_mismatched_calls(const llvm::Module& module);

}  // namespace clutch
