#pragma once

#include <llvm/IR/Module.h>

namespace clutch {

/// Only a kernel knows its launch and where its local variables lie. This gives every other
/// function a parameter for each local variable, and for the answer of each primitive without
/// parameters, that it needs itself or for a callee. Afterwards only kernels name those.
void pass_launch_to_helpers(llvm::Module& module);

}  // namespace clutch
