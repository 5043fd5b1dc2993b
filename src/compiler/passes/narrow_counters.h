#pragma once

#include <llvm/IR/PassManager.h>

namespace clutch {

/// Gives 32-bit loop counters their own width back. From `uint i; i += get_local_size(0)`, LLVM
/// makes a 64-bit counter that is masked in each turn. It cannot count the turns of such a loop, so
/// nothing would unroll the loop.
struct NarrowCounters : llvm::PassInfoMixin<NarrowCounters> {
  static llvm::PreservedAnalyses run(llvm::Function& function,
                                     llvm::FunctionAnalysisManager& analyses);
};

}  // namespace clutch
