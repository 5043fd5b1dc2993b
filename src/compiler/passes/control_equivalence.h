#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Dominators.h>

namespace clutch {

/// Finds the blocks of a function that always run together. It is valid until a branch changes.
class ControlEquivalence {
 public:
  explicit ControlEquivalence(llvm::Function& function)
      : dominators(function), loops(dominators), post_dominators_(function) {}

  /// The nearest earlier block that runs exactly when `block` does, in the same turn of each loop.
  /// Null if none is known.
  llvm::BasicBlock* previous(const llvm::BasicBlock& block) const;

  const llvm::DominatorTree dominators;
  const llvm::LoopInfo loops;

 private:
  const llvm::PostDominatorTree post_dominators_;
};

}  // namespace clutch
