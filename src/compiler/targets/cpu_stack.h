#pragma once

#include <llvm/IR/Module.h>

/// Keeps the CPU's kernels within their threads' stacks.
namespace clutch {

/// Makes each recursive function end the launch once the stack holds `cpu_recursion_limit`.
void guard_recursion(llvm::Module& module);

/// Makes a CpuKernel do nothing but return `cpu_kernel_too_large`.
void refuse_to_run(llvm::Function& entry);

/// Refuses each kernel of an optimised module that needs more than `cpu_private_limit` of stack.
/// Its launches then fail, and the program's other kernels still run.
void limit_stacks(llvm::Module& module);

}  // namespace clutch
