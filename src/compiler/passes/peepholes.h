#pragma once

namespace llvm {
class Module;
}

/// Small rewrites that LLVM does not make.
namespace clutch {

/// Turns pow and pown with a small constant exponent into multiplications. It runs before the
/// builtins are linked, while they are still calls.
void expand_small_powers(llvm::Module& module);

/// Turns a variable index into a vector into selects. NVPTX would go through local memory.
void expand_vector_indexing(llvm::Module& module);

/// NVPTX would split `a && b ? x : y` into two choices, although a comparison can take in an
/// earlier condition at no cost. This hides such conditions from it, behind a `mov` that the
/// assembler drops.
void keep_conditions_whole(llvm::Module& module);

/// NVPTX converts between local and generic pointers by adding an offset, even to null. This keeps
/// null null. A local pointer is tested at run time only if no variable can be at its address 0.
void preserve_null_pointers(llvm::Module& module, bool local_zero_is_unused);

/// The code generator finds no address space for an atomic that is `volatile`, as OpenCL's all are.
/// A generic one is slower. This runs last, where nothing could merge or drop an atomic any more.
void make_atomics_plain(llvm::Module& module);

}  // namespace clutch
