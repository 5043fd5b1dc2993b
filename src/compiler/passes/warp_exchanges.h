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

/// A wait for the active lanes waits for nobody, as they are all there. It only keeps accesses in
/// order, and takes four instructions. This replaces each such wait by an acquire fence, which
/// takes none. It is for assemblers that are known to move no access across that fence.
void fence_in_place_of_waits(llvm::Module& module);

/// In a kernel whose groups have at most one warp, turns each barrier into a wait for that warp's
/// lanes, which is quicker.
void narrow_barriers(llvm::Module& module);

}  // namespace clutch
