#pragma once

#include <llvm/IR/Module.h>

#include <cstdint>

/// Keeps the CPU's kernels within their threads' stacks.
namespace clutch {

/// The bytes of a function's variables, and of those along its deepest chain of calls.
std::uint64_t private_bytes(const llvm::Function& function);

/// Makes a CpuKernel do nothing but return `cpu_kernel_too_large`.
void refuse_to_run(llvm::Function& entry);

/// Refuses each kernel of an optimised module that needs more than `cpu_private_limit` of stack.
/// Its launches then fail, and the program's other kernels still run.
void limit_stacks(llvm::Module& module);

}  // namespace clutch
