#pragma once

#include <llvm/IR/BasicBlock.h>

#include <vector>

namespace clutch {

/// Instructions of one block that can run without waiting for a load from global memory, once the
/// stages before them have their results. A barrier is a stage of its own.
using Stage = llvm::SmallVector<const llvm::Instruction*>;

/// The block's instructions, other than its phis and its terminator, in as few stages as its
/// dependences allow.
std::vector<Stage> stages_of(const llvm::BasicBlock& block);

}  // namespace clutch
