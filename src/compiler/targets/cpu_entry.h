#pragma once

#include "abi/launch_facts.h"
#include "compiler/passes/launch_values.h"

namespace clutch {

/// Replaces `kernel` by a CpuKernel, which runs its work-items in a loop.
void make_cpu_entry(llvm::Function& kernel, KernelInfo& info);

/// What a simplified CpuKernel reads from its CpuGroup and its parameter block.
LaunchValues cpu_launch_values(llvm::Function& entry, const KernelInfo& info);

/// Backend::assign_groups() for the CPU. Each copy gets a CpuGroup of its own.
void assign_cpu_groups(llvm::Function& entry, const LaunchFacts& facts, const KernelInfo& info);

}  // namespace clutch
