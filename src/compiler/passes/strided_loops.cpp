// A loop gets a copy of itself in front, which takes several turns at once while more than that
// many remain. The loop itself therefore still takes the last turn, and what follows is unchanged.

#include "compiler/passes/strided_loops.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "compiler/passes/loop_body.h"

using namespace llvm;

namespace clutch {
namespace {

constexpr unsigned turns = 4;
/// A longer turn hides its own latency, and wider loads would cost too many registers.
constexpr unsigned most_instructions = 64;
constexpr unsigned most_loaded_bytes = 16;

/// A loop that goes on while `next` is below `bound`, and adds `step` to it in each turn.
struct StridedLoop {
  Loop* loop;
  CmpInst::Predicate below;
  Value* next;
  Value* step;
  Value* bound;
};

/// Whether the loads of later turns could start early.
bool would_gain(const LoopBody& body, AAResults& aliases) {
  if (body.size > most_instructions) return false;
  std::uint64_t bytes = 0;
  for (const LoadInst* load : body.global_loads) {
    const auto anywhere = MemoryLocation::getBeforeOrAfter(load->getPointerOperand());
    const auto clobbers = [&](const Instruction* write) {
      return isModSet(aliases.getModRefInfo(write, anywhere));
    };
    if (any_of(body.writes, clobbers)) return false;
    bytes += load->getDataLayout().getTypeStoreSize(load->getType());
  }
  return bytes > 0 && bytes <= most_loaded_bytes;
}

/// Computes the first `next` and the step ahead of the loop, if it is a strided one.
std::optional<StridedLoop> recognize(Loop& loop, ScalarEvolution& evolution) {
  ICmpInst* test = loop.getLatchCmpInst();
  if (test == nullptr) return std::nullopt;
  const bool stays_if_true =
      loop.getLoopLatch()->getTerminator()->getSuccessor(0) == loop.getHeader();
  CmpInst::Predicate below = stays_if_true ? test->getPredicate() : test->getInversePredicate();
  Value* next = test->getOperand(0);
  Value* bound = test->getOperand(1);
  if (loop.isLoopInvariant(next)) {
    std::swap(next, bound);
    below = CmpInst::getSwappedPredicate(below);
  }
  if (!(ICmpInst::isLT(below) || ICmpInst::isLE(below)) || !loop.isLoopInvariant(bound) ||
      !next->getType()->isIntegerTy()) {
    return std::nullopt;
  }
  const auto* series = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(next));
  if (series == nullptr || series->getLoop() != &loop || !series->isAffine()) return std::nullopt;
  const SCEV* step = series->getStepRecurrence(evolution);
  SCEVExpander expander(evolution, "stride");
  Instruction* ahead = loop.getLoopPreheader()->getTerminator();
  const bool llvm_unrolls =
      isa<SCEVConstant>(step) && evolution.hasLoopInvariantBackedgeTakenCount(&loop);
  if (llvm_unrolls || !expander.isSafeToExpandAt(step, ahead)) return std::nullopt;
  const SCEV* start = series->getStart();
  // The expander refuses to repeat a division, so a counter's own first value is taken as it is.
  for (PHINode& counter : loop.getHeader()->phis()) {
    if (counter.getIncomingValueForBlock(loop.getLoopLatch()) != next) continue;
    Value* first = counter.getIncomingValueForBlock(ahead->getParent());
    if (evolution.getAddExpr(evolution.getSCEV(first), step) != start) continue;
    start = evolution.getAddExpr(evolution.getUnknown(first), step);
    break;
  }
  if (!expander.isSafeToExpandAt(start, ahead)) return std::nullopt;
  return StridedLoop{&loop, below, expander.expandCodeFor(start, nullptr, ahead),
                     expander.expandCodeFor(step, nullptr, ahead), bound};
}

/// Adds one turn after the unfinished block `last`, and returns the turn's own unfinished end.
/// `state` holds the values of the header's phis before, and then after.
BasicBlock* copy_turn(const Loop& loop, BasicBlock* last, SmallVectorImpl<Value*>& state) {
  ValueToValueMapTy copies;
  SmallVector<BasicBlock*> blocks;
  for (BasicBlock* block : loop.blocks()) {
    copies[block] = blocks.emplace_back(CloneBasicBlock(block, copies, "", block->getParent()));
  }
  for (auto [phi, value] : zip_equal(loop.getHeader()->phis(), state)) {
    cast<PHINode>(copies[&phi])->eraseFromParent();
    copies[&phi] = value;
  }
  remapInstructionsInBlocks(blocks, copies);
  // What `restrict` promises in an inlined call holds within one turn.
  SmallVector<MDNode*> scopes;
  identifyNoAliasScopesToClone(blocks, scopes);
  cloneAndAdaptNoAliasScopes(scopes, blocks, last->getContext(), "turn");
  for (auto [phi, value] : zip_equal(loop.getHeader()->phis(), state)) {
    Value* result = phi.getIncomingValueForBlock(loop.getLoopLatch());
    value = copies.count(result) != 0 ? &*copies[result] : result;
  }
  IRBuilder<>(last).CreateBr(blocks.front());
  auto* end = cast<BasicBlock>(copies[loop.getLoopLatch()]);
  end->getTerminator()->eraseFromParent();
  return end;
}

void unroll(const StridedLoop& strided) {
  const Loop& loop = *strided.loop;
  BasicBlock* ahead = loop.getLoopPreheader();
  BasicBlock* header = loop.getHeader();
  auto* check = BasicBlock::Create(header->getContext(), "", header->getParent(), header);
  auto* several = BasicBlock::Create(header->getContext(), "", header->getParent(), header);
  ahead->getTerminator()->replaceSuccessorWith(header, check);

  // A step too large to multiply, as a negative one is, gives a reach that no loop exceeds.
  IRBuilder<> builder(ahead->getTerminator());
  Type* type = strided.step->getType();
  Value* step = strided.step;
  Value* reach = builder.CreateBinaryIntrinsic(
      Intrinsic::uadd_sat, builder.CreateBinaryIntrinsic(Intrinsic::uadd_sat, step, step), step);
  static_assert(turns == 4, "the reach is that of three steps");

  builder.SetInsertPoint(check);
  SmallVector<Value*> state;
  for (PHINode& phi : header->phis()) {
    const int entry = phi.getBasicBlockIndex(ahead);
    PHINode* outer = builder.CreatePHI(phi.getType(), 2);
    outer->addIncoming(phi.getIncomingValue(entry), ahead);
    phi.setIncomingBlock(entry, check);
    phi.setIncomingValue(entry, outer);
    state.push_back(outer);
  }
  PHINode* next = builder.CreatePHI(type, 2);
  next->addIncoming(strided.next, ahead);
  builder.CreateCondBr(
      builder.CreateAnd(builder.CreateICmp(strided.below, next, strided.bound),
                        builder.CreateICmpUGT(builder.CreateSub(strided.bound, next), reach)),
      several, header);

  BasicBlock* end = several;
  for (unsigned turn = 0; turn < turns; ++turn) end = copy_turn(loop, end, state);
  builder.SetInsertPoint(end);
  state.push_back(builder.CreateAdd(next, builder.CreateMul(step, ConstantInt::get(type, turns))));
  for (auto [phi, value] : zip_equal(check->phis(), state)) phi.addIncoming(value, end);
  builder.CreateBr(check);
}

}  // namespace

PreservedAnalyses UnrollStridedLoops::run(Function& function, FunctionAnalysisManager& analyses) {
  SmallVector<StridedLoop> found;
  for (Loop* loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
    const auto body = copyable_body(*loop);
    if (!body || !would_gain(*body, analyses.getResult<AAManager>(function))) continue;
    if (const auto strided =
            recognize(*loop, analyses.getResult<ScalarEvolutionAnalysis>(function))) {
      found.push_back(*strided);
    }
  }
  for (const StridedLoop& strided : found) unroll(strided);
  return found.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
}

}  // namespace clutch
