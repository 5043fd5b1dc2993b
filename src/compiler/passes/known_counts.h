#pragma once

#include <llvm/IR/PassManager.h>

namespace clutch {

/// Gives a counter of its own to a loop whose count depends on an id, and yet is the same for every
/// id, as in `for (i = id; i < 4096; i += 256)` with ids below 256. LLVM unrolls such a loop as if
/// its count were unknown.
struct FixLoopCounts : llvm::PassInfoMixin<FixLoopCounts> {
  static llvm::PreservedAnalyses run(llvm::Function& function,
                                     llvm::FunctionAnalysisManager& analyses);
};

}  // namespace clutch
