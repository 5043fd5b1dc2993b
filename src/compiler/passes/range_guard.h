#pragma once

#include <llvm/IR/Module.h>

#include <vector>

#include "abi/executable.h"

namespace clutch {

/// Makes each kernel that cannot see its groups end at once in a work-item beyond the range, and
/// sets its `guarded_axes`. A GPU then runs a range of any size as one launch of whole groups.
/// find_group_use() must have run, and the builtins must not have been linked yet.
void guard_ranges(llvm::Module& module, std::vector<KernelInfo>& kernels);

}  // namespace clutch
