#pragma once

#include <llvm/IR/PassManager.h>

namespace clutch {

/// Kernels that were written for NVIDIA pass values between the lanes of a warp through local
/// memory, with no barrier and no `volatile`. This puts a wait for the warp's active lanes between
/// a store to local memory and a later load that may read what another lane stored. The wait also
/// keeps LLVM and NVIDIA's assembler from reordering the two.
struct SynchronizeWarpExchanges : llvm::PassInfoMixin<SynchronizeWarpExchanges> {
  static llvm::PreservedAnalyses run(llvm::Function& function,
                                     llvm::FunctionAnalysisManager& analyses);
};

}  // namespace clutch
