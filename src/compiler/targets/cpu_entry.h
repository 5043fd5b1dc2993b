#pragma once

#include "abi/executable.h"

namespace llvm {
class Function;
}

namespace clutch {

/// Replaces `kernel` by a CpuKernel, which runs its work-items in a loop.
void make_cpu_entry(llvm::Function& kernel, KernelInfo& info);

}  // namespace clutch
