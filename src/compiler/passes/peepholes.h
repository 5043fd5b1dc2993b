#pragma once

namespace llvm {
class Module;
}

/// Small rewrites that kernels gain from and LLVM does not make.
namespace clutch {

/// Turns pow and pown with a small constant exponent into multiplications. It runs before the
/// builtins are linked, while they are still calls.
void expand_small_powers(llvm::Module& module);

/// Turns a variable index into a vector into selects. NVPTX would go through local memory.
void expand_vector_indexing(llvm::Module& module);

}  // namespace clutch
