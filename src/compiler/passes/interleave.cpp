#include "compiler/passes/interleave.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/passes/call_graph.h"
#include "compiler/passes/control_equivalence.h"
#include "compiler/passes/stages.h"

using namespace llvm;

namespace clutch {
namespace {

constexpr StringLiteral copy_number_name = "__clutch_copy_number";

/// A jump over so few instructions would cost as much as they do.
constexpr std::size_t too_few_to_skip = 4;

/// Whether a copy that is not in the instruction's block may run it too.
bool needs_no_flag(const Instruction& instruction) {
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
    const auto* parameter = dyn_cast<Argument>(getUnderlyingObject(load->getPointerOperand()));
    if (parameter == nullptr || !parameter->hasByValAttr() || !parameter->onlyReadsMemory()) {
      return false;
    }
  }
  return isSafeToSpeculativelyExecute(&instruction);
}

/// Writes the interleaved code after the function's own blocks, and then deletes those.
class Interleaver {
 public:
  Interleaver(Function& entry, unsigned copies)
      : entry_(entry), flow_(entry), builder_(entry.getContext()), copies_(copies) {
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&entry)) {
      if (block != &entry.getEntryBlock()) parts_[parent_of(*block)].push_back(block);
    }
  }

  void run() {
    const SmallVector<BasicBlock*> old(make_pointer_range(entry_));
    start_ = new_block();
    builder_.SetInsertPoint(new_block());
    BranchInst::Create(builder_.GetInsertBlock(), start_);
    Type* result = entry_.getReturnType();
    if (!result->isVoidTy()) result_ = new_slot(Constant::getNullValue(result));
    write_region(*old.front());
    builder_.CreateRet(result_ != nullptr ? load(result_) : nullptr);
    start_->moveBefore(old.front());
    DeleteDeadBlocks(old);
  }

 private:
  struct Copy {
    Value* version_of(Value* original) const { return versions.lookup_or(original, original); }

    /// The copy's version of each instruction, and for each block whether the copy runs it.
    DenseMap<const Value*, Value*> versions;
    /// Where a branch leaves the flag of the block that it goes to, and the values of its phis.
    DenseMap<const Value*, AllocaInst*> slots;
  };

  /// The block whose region holds this one: its dominator, or the header of a loop that it follows.
  const BasicBlock* parent_of(const BasicBlock& block) const {
    const BasicBlock* parent = flow_.dominators.getNode(&block)->getIDom()->getBlock();
    for (const Loop* loop = flow_.loops.getLoopFor(parent);
         loop != nullptr && !loop->contains(&block); loop = loop->getParentLoop()) {
      parent = loop->getHeader();
    }
    return parent;
  }

  /// Writes a block and then, in the order of the flow, the regions of which it is the parent.
  void write_region(const BasicBlock& head) {
    if (flow_.loops.isLoopHeader(&head)) return write_loop(*flow_.loops.getLoopFor(&head));
    const BasicBlock* twin = flow_.previous(head);
    enter(head, twin);
    BasicBlock* after = nullptr;
    if (twin == nullptr && is_worth_skipping(head)) {
      after = skip_unless_any([&](Copy& copy) { return copy.versions[&head]; });
    }
    write_block(head);
    for (const BasicBlock* part : parts_.lookup(&head)) write_region(*part);
    if (after != nullptr) continue_in(after);
  }

  void write_loop(const Loop& loop) {
    const BasicBlock& header = *loop.getHeader();
    const auto is_due = [&](Copy& copy) { return load(slot(copy, header)); };
    const SmallVector<const BasicBlock*> parts = parts_.lookup(&header);
    BasicBlock* after = skip_unless_any(is_due);
    BasicBlock* turn = builder_.GetInsertBlock();
    enter(header, nullptr);
    write_block(header);
    for (const BasicBlock* part : parts) {
      if (loop.contains(part)) write_region(*part);
    }
    builder_.CreateCondBr(any(is_due), turn, after);
    builder_.SetInsertPoint(after);
    for (const BasicBlock* part : parts) {
      if (!loop.contains(part)) write_region(*part);
    }
  }

  bool is_worth_skipping(const BasicBlock& head) const {
    SmallVector<BasicBlock*> region;
    flow_.dominators.getDescendants(flow_.dominators.getNode(&head)->getBlock(), region);
    std::size_t size = 0;
    for (const BasicBlock* block : region) {
      if (any_of(*block, is_group_barrier)) return false;
      size += block->size();
    }
    return size > too_few_to_skip;
  }

  /// Takes each copy's flag and phis out of their slots. Emptying a slot keeps its value from
  /// living round a loop.
  void enter(const BasicBlock& block, const BasicBlock* twin) {
    for (Copy& copy : copies_) {
      const auto take = [&](const Value& original) {
        Value* value = load(slot(copy, original));
        builder_.CreateStore(empty_value(original), slot(copy, original));
        return value;
      };
      Value* runs = builder_.getTrue();
      if (!block.isEntryBlock()) runs = twin != nullptr ? copy.versions[twin] : take(block);
      copy.versions[&block] = runs;
      for (const PHINode& phi : block.phis()) copy.versions[&phi] = take(phi);
    }
  }

  void write_block(const BasicBlock& block) {
    for (const Stage& stage : stages_of(block)) {
      if (stage.size() == 1 && is_group_barrier(*stage.front())) {
        builder_.Insert(stage.front()->clone());
        continue;
      }
      for (Copy& copy : copies_) write_stage(stage, copy, copy.versions[&block]);
    }
    for (Copy& copy : copies_) leave(block, copy);
  }

  void write_stage(const Stage& stage, Copy& copy, Value* runs) {
    BasicBlock* before = builder_.GetInsertBlock();
    BasicBlock* flagged = new_block();
    for (const Instruction* original : stage) {
      const auto* call = dyn_cast<CallInst>(original);
      if (call != nullptr && call->getCalledOperand()->getName() == copy_number_name) {
        copy.versions[original] = builder_.getInt32(&copy - copies_.data());
        continue;
      }
      Instruction* version = original->clone();
      bool is_flagged = !needs_no_flag(*original);
      for (Use& operand : version->operands()) {
        operand = copy.version_of(operand);
        const auto* source = dyn_cast<Instruction>(operand);
        is_flagged |= source != nullptr && source->getParent() == flagged;
      }
      copy.versions[original] = version;
      if (isa<AllocaInst>(version)) {
        version->insertInto(start_, start_->begin());
      } else if (is_flagged) {
        version->insertInto(flagged, flagged->end());
      } else {
        version->dropUBImplyingAttrsAndMetadata();
        version->insertInto(before, before->end());
      }
    }
    BasicBlock* after = new_block();
    builder_.CreateCondBr(runs, flagged, after);
    BranchInst::Create(after, flagged);
    builder_.SetInsertPoint(after);
    for (const Instruction* original : stage) {
      auto* version = dyn_cast<Instruction>(copy.versions[original]);
      if (version == nullptr || version->getParent() != flagged || original->use_empty()) continue;
      PHINode* joined = builder_.CreatePHI(version->getType(), 2);
      joined->addIncoming(version, flagged);
      joined->addIncoming(PoisonValue::get(version->getType()), before);
      copy.versions[original] = joined;
    }
  }

  /// Does the work of the block's terminator in the copy's slots.
  void leave(const BasicBlock& block, Copy& copy) {
    Value* runs = copy.versions[&block];
    const auto put = [&](Value* when, Value* value, AllocaInst* place) {
      builder_.CreateStore(builder_.CreateSelect(when, value, load(place)), place);
    };
    const auto* exit = dyn_cast<ReturnInst>(block.getTerminator());
    if (exit != nullptr && result_ != nullptr) {
      put(runs, copy.version_of(exit->getReturnValue()), result_);
    }
    const auto* branch = dyn_cast<BranchInst>(block.getTerminator());
    for (unsigned way = 0; branch != nullptr && way < branch->getNumSuccessors(); ++way) {
      Value* goes = runs;
      if (branch->isConditional()) {
        Value* condition = copy.version_of(branch->getCondition());
        goes =
            builder_.CreateLogicalAnd(runs, way == 0 ? condition : builder_.CreateNot(condition));
      }
      const BasicBlock& next = *branch->getSuccessor(way);
      put(goes, builder_.getTrue(), slot(copy, next));
      for (const PHINode& phi : next.phis()) {
        put(goes, copy.version_of(phi.getIncomingValueForBlock(&block)), slot(copy, phi));
      }
    }
  }

  /// Returns the block in which threads go on if the condition holds for none of their copies.
  BasicBlock* skip_unless_any(function_ref<Value*(Copy&)> condition) {
    BasicBlock* inside = new_block();
    BasicBlock* after = new_block();
    builder_.CreateCondBr(any(condition), inside, after);
    builder_.SetInsertPoint(inside);
    return after;
  }

  Value* any(function_ref<Value*(Copy&)> condition) {
    return builder_.CreateOr(map_to_vector(copies_, condition));
  }

  void continue_in(BasicBlock* block) {
    builder_.CreateBr(block);
    builder_.SetInsertPoint(block);
  }

  Constant* empty_value(const Value& original) {
    if (isa<BasicBlock>(original)) return builder_.getFalse();
    return PoisonValue::get(original.getType());
  }

  AllocaInst* slot(Copy& copy, const Value& original) {
    AllocaInst*& found = copy.slots[&original];
    if (found == nullptr) found = new_slot(empty_value(original));
    return found;
  }

  AllocaInst* new_slot(Constant* initial) {
    IRBuilder<> builder(start_->getTerminator());
    AllocaInst* made = builder.CreateAlloca(initial->getType());
    builder.CreateStore(initial, made);
    return made;
  }

  Value* load(AllocaInst* place) { return builder_.CreateLoad(place->getAllocatedType(), place); }
  BasicBlock* new_block() { return BasicBlock::Create(entry_.getContext(), "", &entry_); }

  Function& entry_;
  const ControlEquivalence flow_;
  IRBuilder<> builder_;
  std::vector<Copy> copies_;
  DenseMap<const BasicBlock*, SmallVector<const BasicBlock*>> parts_;
  BasicBlock* start_ = nullptr;
  AllocaInst* result_ = nullptr;
};

}  // namespace

Value* copy_number(IRBuilderBase& builder) {
  Module& module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(module.getOrInsertFunction(copy_number_name, builder.getInt32Ty()));
}

Value* assign_group(IRBuilderBase& builder, Value* launched, Value* count,
                    const LaunchFacts& facts) {
  const auto [copies, axis] = facts.interleaving;
  Value* number = copy_number(builder);
  Value* id =
      builder.CreateNUWAdd(builder.CreateNUWMul(launched, builder.getInt32(copies)), number);
  const std::uint64_t items = std::uint64_t{facts.local_size[axis]} * copies;
  if (items != 0 && facts.global_size[axis] != 0 && facts.global_size[axis] % items == 0) return id;

  Value* goes_on = builder.CreateOr(builder.CreateIsNull(number), builder.CreateICmpULT(id, count));
  BasicBlock* test = builder.GetInsertBlock();
  Function& entry = *test->getParent();
  BasicBlock* rest = test->splitBasicBlock(builder.GetInsertPoint());
  BasicBlock* end = BasicBlock::Create(entry.getContext(), "", &entry);
  Type* result = entry.getReturnType();
  IRBuilder<>(end).CreateRet(result->isVoidTy() ? nullptr : Constant::getNullValue(result));
  ReplaceInstWithInst(test->getTerminator(), BranchInst::Create(rest, end, goes_on));
  builder.SetInsertPoint(rest, rest->begin());
  return id;
}

bool is_hint(const Instruction& instruction) {
  return isa<AssumeInst, LifetimeIntrinsic, NoAliasScopeDeclInst>(instruction);
}

void interleave(Function& entry, unsigned copies) {
  for (Instruction& instruction : make_early_inc_range(instructions(entry))) {
    if (is_hint(instruction)) instruction.eraseFromParent();
  }
  Interleaver(entry, copies).run();
  entry.getParent()->getFunction(copy_number_name)->eraseFromParent();
}

}  // namespace clutch
