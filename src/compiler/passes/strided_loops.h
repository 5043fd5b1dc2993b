#pragma once

#include <llvm/IR/PassManager.h>

namespace clutch {

/// Unrolls loops such as `for (i = get_global_id(0); i < n; i += get_global_size(0))`, which LLVM
/// leaves alone because counting their turns takes a division. With one load in flight for each
/// work-item, a GPU reaches little more than half of its memory's speed.
struct UnrollStridedLoops : llvm::PassInfoMixin<UnrollStridedLoops> {
  static llvm::PreservedAnalyses run(llvm::Function& function,
                                     llvm::FunctionAnalysisManager& analyses);
};

}  // namespace clutch
