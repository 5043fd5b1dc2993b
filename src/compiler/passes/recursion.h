#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>

namespace clutch {

/// Prepares the functions that call themselves, which Clang assumes that none does. Their first
/// levels become plain functions, so that the optimiser removes a recursion that constants end.
void unfold_recursion(llvm::Module& module);

/// The functions that are recursive, or call one that is.
llvm::SetVector<llvm::Function*> functions_reaching_recursion(llvm::Module& module);

}  // namespace clutch
