#pragma once

#include <llvm/IR/Module.h>

#include <vector>

#include "abi/executable.h"

namespace clutch {

/// Sets each kernel's `sees_groups`, and `interleavable` unless it has a GPU's own code. The
/// builtins must not have been linked yet.
void find_group_use(llvm::Module& module, std::vector<KernelInfo>& kernels);

}  // namespace clutch
