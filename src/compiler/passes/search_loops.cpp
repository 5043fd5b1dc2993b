#include "compiler/passes/search_loops.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "compiler/passes/address_spaces.h"
#include "compiler/passes/gpu_passes.h"

using namespace llvm;

namespace clutch {
namespace {

constexpr unsigned turns_in_variable = 8;
constexpr unsigned turns_in_buffer = 16;
constexpr unsigned most_instructions = 24;
constexpr std::int64_t longest_step = 16;
/// No device has smaller pages.
constexpr std::uint64_t page_size = 4096;
constexpr const char* already_changed = "clutch.search.skipped";

struct Counter {
  PHINode* phi;
  Value* start;
  std::int64_t step;
};

/// A loop that only counts, reads one element in each turn, and leaves. Its turns count from zero.
struct Search {
  Loop* loop;
  SmallVector<Counter> counters;
  LoadInst* load = nullptr;
  std::int64_t step = 0;
  /// Whether the address has a narrow index, so that it might not keep to its step.
  bool may_wrap = false;
  /// The variable that it reads, or null for a buffer.
  GlobalVariable* variable = nullptr;
  unsigned turns = 0;
  /// The exits whose turn is not known ahead.
  SmallVector<BranchInst*> tests;
  /// It is computed ahead of the loop.
  Value* last_turn = nullptr;
};

std::optional<std::int64_t> step_of(const SCEV* value, const Loop& loop) {
  const auto* series = dyn_cast_if_present<SCEVAddRecExpr>(value);
  if (series == nullptr || series->getLoop() != &loop || !series->isAffine()) return std::nullopt;
  const auto* step = dyn_cast<SCEVConstant>(series->getOperand(1));
  return step != nullptr ? step->getAPInt().trySExtValue() : std::nullopt;
}

/// Returns false unless the address moves a few bytes up in each turn.
bool find_step(Search& search, ScalarEvolution& evolution) {
  SmallVector<const SCEVPredicate*> assumptions;
  const SCEV* series = evolution.convertSCEVToAddRecWithPredicates(
      evolution.getSCEV(search.load->getPointerOperand()), search.loop, assumptions);
  search.step = step_of(series, *search.loop).value_or(0);
  search.may_wrap = !assumptions.empty();
  // Two indices could wrap and cancel.
  return search.step > 0 && search.step <= longest_step && assumptions.size() <= 1 &&
         all_of(assumptions, IsaPred<SCEVWrapPredicate>);
}

/// Returns false if the instruction has no place in a search.
bool take_in(Instruction& instruction, Search& search, ScalarEvolution& evolution) {
  const Loop& loop = *search.loop;
  BasicBlock* block = instruction.getParent();
  if (auto* phi = dyn_cast<PHINode>(&instruction)) {
    if (block != loop.getHeader() || !evolution.isSCEVable(phi->getType())) return false;
    const auto step = step_of(evolution.getSCEV(phi), loop);
    if (!step) return false;
    search.counters.push_back({phi, phi->getIncomingValueForBlock(loop.getLoopPreheader()), *step});
    return true;
  }
  if (auto* load = dyn_cast<LoadInst>(&instruction)) {
    return std::exchange(search.load, load) == nullptr && load->isSimple() &&
           block == loop.getHeader();
  }
  if (auto* branch = dyn_cast<BranchInst>(&instruction)) {
    if (branch->isUnconditional()) return true;
    if (!loop.isLoopExiting(block)) return false;
    if (isa<SCEVCouldNotCompute>(evolution.getExitCount(&loop, block))) {
      search.tests.push_back(branch);
    }
    return true;
  }
  return !instruction.mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(&instruction);
}

/// Chooses how many turns to take at once. Returns false if loads may not run ahead there.
bool find_memory(Search& search, bool loads_early) {
  Value* address = search.load->getPointerOperand();
  if (!loads_early && !points_into(address, address_space::local)) return false;
  search.variable = dyn_cast<GlobalVariable>(getUnderlyingObject(address));
  if (search.variable != nullptr) {
    search.turns = turns_in_variable;
    return !search.variable->isDeclaration() && search.variable->getType() == address->getType();
  }
  search.turns = turns_in_buffer;
  return points_into(address, address_space::global);
}

std::optional<Search> recognize(Loop& loop, ScalarEvolution& evolution, bool loads_early) {
  if (!loop.isInnermost() || !loop.isLoopSimplifyForm() ||
      getBooleanLoopAttribute(&loop, already_changed) ||
      (hasUnrollTransformation(&loop) & TM_Disable) != 0) {
    return std::nullopt;
  }
  Search search{&loop};
  unsigned size = 0;
  for (BasicBlock* block : loop.blocks()) {
    for (Instruction& instruction : *block) {
      if (++size > most_instructions || !take_in(instruction, search, evolution)) {
        return std::nullopt;
      }
    }
  }
  if (search.load == nullptr || search.tests.empty() || !find_memory(search, loads_early)) {
    return std::nullopt;
  }
  const SCEV* last_turn = evolution.getSymbolicMaxBackedgeTakenCount(&loop);
  const unsigned most_turns = evolution.getSmallConstantMaxTripCount(&loop);
  if (!find_step(search, evolution) || isa<SCEVCouldNotCompute>(last_turn) ||
      !is_contained({32U, 64U}, last_turn->getType()->getScalarSizeInBits()) ||
      (most_turns != 0 && most_turns < 2 * search.turns)) {
    return std::nullopt;
  }

  SCEVExpander expander(evolution, "search");
  Instruction* ahead = loop.getLoopPreheader()->getTerminator();
  if (!expander.isSafeToExpandAt(last_turn, ahead)) return std::nullopt;
  search.last_turn = expander.expandCodeFor(last_turn, nullptr, ahead);
  return search;
}

Value* value_in_turn(IRBuilder<>& builder, Value* start, std::int64_t step, Value* turn) {
  Value* distance =
      builder.CreateMul(builder.CreateZExt(turn, builder.getInt64Ty()), builder.getInt64(step));
  if (start->getType()->isPointerTy()) return builder.CreatePtrAdd(start, distance);
  return builder.CreateAdd(start, builder.CreateSExtOrTrunc(distance, start->getType()));
}

/// Whether a batch of loads from an address that the program reads cannot fault.
Value* is_readable(IRBuilder<>& builder, const Search& search, Value* address) {
  const DataLayout& layout = search.load->getDataLayout();
  const std::uint64_t span =
      (search.turns - 1) * search.step + layout.getTypeStoreSize(search.load->getType());
  Value* place = builder.CreatePtrToInt(address, builder.getInt64Ty());
  std::uint64_t room = page_size;
  if (search.variable != nullptr) {
    place = builder.CreateSub(place, builder.CreatePtrToInt(search.variable, place->getType()));
    room = layout.getTypeAllocSize(search.variable->getValueType());
  } else {
    place = builder.CreateAnd(place, page_size - 1);
  }
  return span > room ? builder.getFalse()
                     : builder.CreateICmpULE(place, builder.getInt64(room - span));
}

/// Adds a copy of one turn with no branch, which reads from `address`. With no address, the copy
/// ends before the load.
void copy_turn(IRBuilder<>& builder, const Search& search, Value* turn, Value* address,
               ValueToValueMapTy& copies) {
  for (const Counter& counter : search.counters) {
    copies[counter.phi] = value_in_turn(builder, counter.start, counter.step, turn);
  }
  for (BasicBlock* block : search.loop->blocks()) {
    for (Instruction& instruction : *block) {
      if (&instruction == search.load && address == nullptr) return;
      if (isa<PHINode, BranchInst>(instruction)) continue;
      Instruction* copy = builder.Insert(instruction.clone());
      RemapInstruction(copy, copies, RF_IgnoreMissingLocals | RF_NoModuleLevelChanges);
      // The program may never take this turn, so nothing that it promises need hold.
      copy->dropUBImplyingAttrsAndUnknownMetadata({LLVMContext::MD_invariant_load});
      copy->dropPoisonGeneratingAnnotations();
      if (&instruction == search.load) copy->setOperand(0, address);
      copies[&instruction] = copy;
    }
  }
}

Value* address_in_turn(IRBuilder<>& builder, const Search& search, Value* turn) {
  ValueToValueMapTy copies;
  copy_turn(builder, search, turn, nullptr, copies);
  return copies[search.load->getPointerOperand()];
}

Value* would_leave(IRBuilder<>& builder, const Search& search, Value* turn, Value* address) {
  ValueToValueMapTy copies;
  copy_turn(builder, search, turn, address, copies);
  Value* leaves = builder.getFalse();
  for (BranchInst* test : search.tests) {
    Value* original = test->getCondition();
    Value* condition =
        builder.CreateFreeze(copies.count(original) != 0 ? &*copies[original] : original);
    const bool stays_if_true = search.loop->contains(test->getSuccessor(0));
    leaves = builder.CreateOr(leaves, stays_if_true ? builder.CreateNot(condition) : condition);
  }
  return leaves;
}

/// The loop itself then starts at its last turn, or where no batch can be taken.
void skip_ahead(const Search& search) {
  BasicBlock* ahead = search.loop->getLoopPreheader();
  BasicBlock* header = search.loop->getHeader();
  const auto new_block = [&] {
    return BasicBlock::Create(header->getContext(), "", header->getParent(), header);
  };
  BasicBlock* check = new_block();
  BasicBlock* batch = new_block();
  BasicBlock* found = new_block();
  BasicBlock* resume = new_block();
  ahead->getTerminator()->replaceSuccessorWith(header, check);

  IRBuilder<> builder(check);
  Type* type = search.last_turn->getType();
  const auto number = [&](std::uint64_t value) { return ConstantInt::get(type, value); };
  PHINode* turn = builder.CreatePHI(type, 2);
  turn->addIncoming(number(0), ahead);
  Value* left = builder.CreateSub(search.last_turn, turn);
  Value* address = address_in_turn(builder, search, turn);
  const auto element = [&](unsigned index) {
    return builder.CreatePtrAdd(address, builder.getInt64(index * search.step));
  };
  const unsigned last = search.turns - 1;
  Value* may_skip = builder.CreateAnd(builder.CreateICmpUGE(left, number(last)),
                                      is_readable(builder, search, address));
  if (search.may_wrap) {
    Value* last_address = address_in_turn(builder, search, builder.CreateAdd(turn, number(last)));
    may_skip = builder.CreateAnd(may_skip, builder.CreateICmpEQ(last_address, element(last)));
  }
  builder.CreateCondBr(may_skip, batch, resume);

  builder.SetInsertPoint(batch);
  const auto bit = [&](Value* is_set, unsigned index) {
    return builder.CreateSelect(is_set, builder.getInt32(1U << index), builder.getInt32(0));
  };
  // There is a bit for each turn that would leave.
  Value* leaving = bit(builder.CreateICmpEQ(left, number(last)), last);
  for (unsigned each = 0; each <= last; ++each) {
    Value* leaves =
        would_leave(builder, search, builder.CreateAdd(turn, number(each)), element(each));
    leaving = builder.CreateOr(leaving, bit(leaves, each));
  }
  turn->addIncoming(builder.CreateAdd(turn, number(search.turns)), batch);
  builder.CreateCondBr(builder.CreateIsNull(leaving), check, found);

  builder.SetInsertPoint(found);
  Value* first = builder.CreateBinaryIntrinsic(Intrinsic::cttz, leaving, builder.getTrue());
  Value* leaving_turn = builder.CreateAdd(turn, builder.CreateZExtOrTrunc(first, type));
  builder.CreateBr(resume);

  builder.SetInsertPoint(resume);
  PHINode* skipped = builder.CreatePHI(type, 2);
  skipped->addIncoming(turn, check);
  skipped->addIncoming(leaving_turn, found);
  for (const Counter& counter : search.counters) {
    const int entry = counter.phi->getBasicBlockIndex(ahead);
    counter.phi->setIncomingValue(entry,
                                  value_in_turn(builder, counter.start, counter.step, skipped));
    counter.phi->setIncomingBlock(entry, resume);
  }
  builder.CreateBr(header);
}

}  // namespace

PreservedAnalyses SkipThroughSearches::run(Function& function, FunctionAnalysisManager& analyses) {
  const auto change_one = [&] {
    ScalarEvolution& evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
    for (Loop* loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
      const auto search = recognize(*loop, evolution, function.hasFnAttribute(may_load_early));
      if (!search) continue;
      addStringMetadataToLoop(loop, already_changed, 1);
      skip_ahead(*search);
      return true;
    }
    return false;
  };
  bool changed = false;
  // A search may start where another ended, so each needs analyses that know of the last change.
  for (; change_one(); changed = true) analyses.invalidate(function, PreservedAnalyses::none());
  return changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

}  // namespace clutch
