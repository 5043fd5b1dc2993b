#pragma once

#include <llvm/IR/Function.h>

#include "abi/executable.h"
#include "abi/launch_facts.h"

namespace clutch {

/// Backend::assign_groups() for NVIDIA's GPUs.
bool assign_nvptx_groups(llvm::Function& entry, const LaunchFacts& facts, KernelInfo& info);

}  // namespace clutch
