#include "compiler/passes/narrow_counters.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace clutch {
namespace {

constexpr unsigned half = 32;

/// A shift is how LLVM begins to extend an `int`.
bool drops_high_half(const Instruction& user) {
  const APInt* number = nullptr;
  return (isa<TruncInst>(user) && user.getType()->getScalarSizeInBits() <= half) ||
         (match(&user, m_And(m_Value(), m_APInt(number))) && number->isIntN(half)) ||
         (match(&user, m_Shl(m_Value(), m_APInt(number))) && number->uge(half));
}

/// The instructions that see the counter's high half, if none of them lets it have an effect.
std::optional<SetVector<Instruction*>> readers_of_high_half(PHINode& counter) {
  SetVector<Instruction*> readers;
  readers.insert(&counter);
  for (std::size_t next = 0; next < readers.size(); ++next) {
    Instruction& reader = *readers[next];
    if (drops_high_half(reader)) continue;
    if (next != 0 && !isa<AddOperator, SubOperator>(reader)) return std::nullopt;
    for (User* user : reader.users()) readers.insert(cast<Instruction>(user));
  }
  return readers;
}

void narrow(PHINode& counter) {
  BasicBlock& header = *counter.getParent();
  IRBuilder<> builder(&counter);
  PHINode* narrowed = builder.CreatePHI(builder.getIntNTy(half), counter.getNumIncomingValues());
  for (auto [value, block] : zip_equal(counter.incoming_values(), counter.blocks())) {
    builder.SetInsertPoint(block->getTerminator());
    narrowed->addIncoming(builder.CreateTrunc(value, narrowed->getType()), block);
  }
  builder.SetInsertPoint(header.getFirstInsertionPt());
  counter.replaceAllUsesWith(builder.CreateZExt(narrowed, counter.getType()));
  counter.eraseFromParent();
}

}  // namespace

PreservedAnalyses NarrowCounters::run(Function& function, FunctionAnalysisManager& analyses) {
  bool changed = false;
  for (const Loop* loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
    for (PHINode& counter : make_early_inc_range(loop->getHeader()->phis())) {
      // With more values, two could come from one block, and would have to stay the same.
      if (!counter.getType()->isIntegerTy(2 * half) || counter.getNumIncomingValues() != 2)
        continue;
      const auto readers = readers_of_high_half(counter);
      if (!readers) continue;
      // What these promise about overflow held for the old high half.
      for (Instruction* reader : *readers) reader->dropPoisonGeneratingFlags();
      narrow(counter);
      changed = true;
    }
  }
  return changed ? PreservedAnalyses::none().preserveSet<CFGAnalyses>() : PreservedAnalyses::all();
}

}  // namespace clutch
