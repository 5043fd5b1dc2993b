#pragma once

#include <llvm/IR/PassManager.h>

namespace clutch {

/// Moves loads from global memory above the stores that cannot change what they read, so that
/// several are in flight at once. PTX cannot say that two buffers are distinct, so NVIDIA's
/// assembler would make each load wait for the store before it.
///
/// The values take registers for longer, so it changes only a function with the `may_load_early`
/// attribute.
struct HoistLoads : llvm::PassInfoMixin<HoistLoads> {
  static llvm::PreservedAnalyses run(llvm::Function& function,
                                     llvm::FunctionAnalysisManager& analyses);
};

/// Moves loads from global memory above barriers, branches and loops, if nothing before them can
/// write their buffers. It too changes only a function with the `may_load_early` attribute.
struct HoistFirstLoads : llvm::PassInfoMixin<HoistFirstLoads> {
  static llvm::PreservedAnalyses run(llvm::Function& function,
                                     llvm::FunctionAnalysisManager& analyses);
};

}  // namespace clutch
