#include "compiler/passes/short_loops.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/LoopPeel.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include "compiler/passes/loop_body.h"

using namespace llvm;

namespace clutch {
namespace {

/// LLVM takes eight turns at once of loops up to about this long.
constexpr unsigned most_instructions = 50;
constexpr unsigned branching_turns = 4;

/// If the loop goes on only while both a test and something invariant allow it, returns the test.
Value* varying_half_of_test(const Loop& loop, const BranchInst& latch) {
  using namespace PatternMatch;
  Value* left = nullptr;
  Value* right = nullptr;
  const bool needs_both =
      latch.getSuccessor(0) == loop.getHeader()
          ? match(latch.getCondition(), m_LogicalAnd(m_Value(left), m_Value(right)))
          : match(latch.getCondition(), m_LogicalOr(m_Value(left), m_Value(right)));
  if (!needs_both || loop.isLoopInvariant(left) == loop.isLoopInvariant(right)) return nullptr;
  return loop.isLoopInvariant(left) ? right : left;
}

struct Unroller {
  /// A loop that has taken a second turn knows that the invariant half of its test holds.
  bool make_countable(Loop& loop) {
    auto* latch = dyn_cast<BranchInst>(loop.getLoopLatch()->getTerminator());
    Value* test = latch ? varying_half_of_test(loop, *latch) : nullptr;
    if (test == nullptr || !canPeel(&loop)) return false;
    // Peeling also simplifies the loop, which may replace the test or merge the latch away.
    const WeakTrackingVH remaining_test = test;
    const WeakVH remaining_latch = latch;
    ValueToValueMapTy copies;
    peelLoop(&loop, 1, /*PeelLast=*/false, &loops, &evolution, dominators, &assumptions,
             /*PreserveLCSSA=*/true, copies);
    if (remaining_latch && remaining_test) latch->setCondition(remaining_test);
    evolution.forgetTopmostLoop(&loop);
    return true;
  }

  bool unroll_branching(Loop& loop) {
    const unsigned most_turns = evolution.getSmallConstantMaxTripCount(&loop);
    const bool is_chosen = hasUnrollTransformation(&loop) == TM_Unspecified;
    const auto turns = static_cast<unsigned>(
        is_chosen ? branching_turns : getIntLoopAttribute(&loop, "llvm.loop.unroll.count"));
    if (loop.getNumBlocks() == 1 || turns < 2 || turns > branching_turns ||
        evolution.getSmallConstantTripCount(&loop) != 0 ||
        (most_turns != 0 && most_turns <= 2 * branching_turns)) {
      return false;
    }
    const UnrollLoopOptions options{.Count = turns,
                                    .Force = false,
                                    .Runtime = true,
                                    .AllowExpensiveTripCount = false,
                                    .UnrollRemainder = true,
                                    .ForgetAllSCEV = false,
                                    .SCEVExpansionBudget = SCEVCheapExpansionBudget};
    const LoopUnrollResult result = UnrollLoop(&loop, options, &loops, &evolution, &dominators,
                                               &assumptions, &target, &remarks, true);
    if (result == LoopUnrollResult::PartiallyUnrolled) loop.setLoopAlreadyUnrolled();
    return result != LoopUnrollResult::Unmodified;
  }

  LoopInfo& loops;
  ScalarEvolution& evolution;
  DominatorTree& dominators;
  AssumptionCache& assumptions;
  TargetTransformInfo& target;
  OptimizationRemarkEmitter& remarks;
};

}  // namespace

PreservedAnalyses PrepareShortLoops::run(Function& function, FunctionAnalysisManager& analyses) {
  Unroller unroller{analyses.getResult<LoopAnalysis>(function),
                    analyses.getResult<ScalarEvolutionAnalysis>(function),
                    analyses.getResult<DominatorTreeAnalysis>(function),
                    analyses.getResult<AssumptionAnalysis>(function),
                    analyses.getResult<TargetIRAnalysis>(function),
                    analyses.getResult<OptimizationRemarkEmitterAnalysis>(function)};
  bool changed = false;
  for (Loop* loop : unroller.loops.getLoopsInPreorder()) {
    if (!loop->isInnermost() && hasUnrollTransformation(loop) == TM_Unspecified) {
      addStringMetadataToLoop(loop, "llvm.loop.unroll.runtime.disable", 1);
    }
    const auto body = copyable_body(*loop);
    if (!body || body->size > most_instructions) continue;
    changed |= unroller.make_countable(*loop) || unroller.unroll_branching(*loop);
  }
  return changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

}  // namespace clutch
