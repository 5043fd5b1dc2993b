#include "compiler/passes/known_counts.h"

#include <llvm/Analysis/LazyValueInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IRBuilder.h>

using namespace llvm;

namespace clutch {
namespace {

/// The count is a distance divided by a step, and the distance is a limit less the start of some
/// counter. Only the conditions before the loop may bound that start.
std::optional<APInt> last_turn_of(const Loop& loop, ScalarEvolution& evolution,
                                  LazyValueInfo& values) {
  const auto* count = dyn_cast<SCEVUDivExpr>(evolution.getBackedgeTakenCount(&loop));
  if (count == nullptr) return std::nullopt;
  BasicBlock* before = loop.getLoopPreheader();
  for (const PHINode& counter : loop.getHeader()->phis()) {
    if (counter.getType() != count->getType()) continue;
    Value* start = counter.getIncomingValueForBlock(before);
    const SCEV* limit = evolution.getAddExpr(count->getLHS(), evolution.getSCEV(start));
    const ConstantRange starts = values.getConstantRange(start, before->getTerminator(), false);
    const ConstantRange counts = evolution.getUnsignedRange(limit).sub(starts).udiv(
        evolution.getUnsignedRange(count->getRHS()));
    if (counts.isSingleElement()) return *counts.getSingleElement();
  }
  return std::nullopt;
}

void count_turns(Loop& loop, const APInt& last_turn) {
  BasicBlock& header = *loop.getHeader();
  auto& branch = cast<BranchInst>(*loop.getLoopLatch()->getTerminator());
  IRBuilder<> builder(&header, header.begin());
  Constant* last = builder.getInt(last_turn);
  PHINode* turn = builder.CreatePHI(last->getType(), 2);
  builder.SetInsertPoint(&branch);
  turn->addIncoming(Constant::getNullValue(last->getType()), loop.getLoopPreheader());
  turn->addIncoming(builder.CreateAdd(turn, ConstantInt::get(last->getType(), 1)),
                    branch.getParent());
  branch.setCondition(branch.getSuccessor(0) == &header ? builder.CreateICmpNE(turn, last)
                                                        : builder.CreateICmpEQ(turn, last));
}

}  // namespace

PreservedAnalyses FixLoopCounts::run(Function& function, FunctionAnalysisManager& analyses) {
  ScalarEvolution& evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  bool changed = false;
  for (Loop* loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
    if (!loop->isLoopSimplifyForm() || loop->getExitingBlock() != loop->getLoopLatch() ||
        !isa<BranchInst>(loop->getLoopLatch()->getTerminator())) {
      continue;
    }
    const auto last =
        last_turn_of(*loop, evolution, analyses.getResult<LazyValueAnalysis>(function));
    if (!last) continue;
    count_turns(*loop, *last);
    evolution.forgetLoop(loop);
    changed = true;
  }
  return changed ? PreservedAnalyses::none().preserveSet<CFGAnalyses>() : PreservedAnalyses::all();
}

}  // namespace clutch
