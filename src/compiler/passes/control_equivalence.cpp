#include "compiler/passes/control_equivalence.h"

using namespace llvm;

namespace clutch {

BasicBlock* ControlEquivalence::previous(const BasicBlock& block) const {
  const Loop* loop = loops.getLoopFor(&block);
  // In a loop with any other exit, every way out may lead through a block that some turns skip.
  if (loop != nullptr &&
      (loop->getExitBlock() == nullptr || loop->getExitingBlock() != loop->getLoopLatch())) {
    return nullptr;
  }
  for (const DomTreeNode* above = dominators.getNode(&block)->getIDom(); above != nullptr;
       above = above->getIDom()) {
    BasicBlock* earlier = above->getBlock();
    if (!post_dominators_.dominates(&block, earlier)) break;
    if (loops.getLoopFor(earlier) == loop) return earlier;
  }
  return nullptr;
}

}  // namespace clutch
