#include "compiler/passes/varying_values.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/passes/address_spaces.h"
#include "compiler/passes/call_graph.h"

using namespace llvm;

namespace clutch {
namespace {

const Value* object_of(const Value* pointer) {
  return getUnderlyingObject(pointer, /*MaxLookup=*/0);
}

}  // namespace

bool is_foreseeable_memory(const Value& pointer) {
  const Value* object = object_of(&pointer);
  const auto* table = dyn_cast<GlobalVariable>(object);
  return isa<AllocaInst>(object) || (table != nullptr && table->isConstant());
}

bool comes_from_arguments(const Value& value, function_ref<bool(const Value&)> is_input,
                          unsigned steps) {
  if (isa<Argument, Constant>(value) || (is_input && is_input(value))) return true;
  return steps > 0 && isa<BinaryOperator, CastInst, SelectInst, CmpInst, FreezeInst>(value) &&
         all_of(cast<User>(value).operand_values(), [&](const Value* operand) {
           return comes_from_arguments(*operand, is_input, steps - 1);
         });
}

// Every value varies until it is shown that it might not.
VaryingValues::VaryingValues(const Function& function) {
  DenseMap<const Value*, SmallVector<const Instruction*>> loads;
  for (const Instruction& instruction : instructions(function)) {
    if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
      loads[object_of(load->getPointerOperand())].push_back(load);
    }
    if (!varies(instruction)) doubtful_.insert(&instruction);
  }
  for (std::size_t next = 0; next < doubtful_.size(); ++next) {
    const Instruction* doubted = doubtful_[next];
    if (isa<StoreInst, MemSetInst>(doubted)) {
      const Value* object = object_of(doubted->getOperand(isa<StoreInst>(doubted) ? 1 : 0));
      doubtful_.insert_range(std::exchange(loads[object], {}));
    }
    for (const User* user : doubted->users()) {
      if (!varies(*cast<Instruction>(user))) doubtful_.insert(cast<Instruction>(user));
    }
  }
}

bool VaryingValues::contains(const Value& value) const {
  if (const auto* parameter = dyn_cast<Argument>(&value)) return is_kernel(*parameter->getParent());
  const auto* instruction = dyn_cast<Instruction>(&value);
  return instruction != nullptr && !doubtful_.contains(instruction);
}

bool VaryingValues::varies(const Instruction& instruction) const {
  const auto is_varying = [&](const Value* operand) { return contains(*operand); };
  const auto operands = instruction.operand_values();
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
    const Value* object = object_of(load->getPointerOperand());
    const bool may_be_callers = isa<Argument>(object) && !is_varying(object) &&
                                load->getPointerAddressSpace() != address_space::global;
    return !is_foreseeable_memory(*object) && !may_be_callers;
  }
  if (isa<StoreInst, ExtractElementInst, FreezeInst>(instruction)) {
    return is_varying(instruction.getOperand(0));
  }
  if (isa<SelectInst>(instruction)) return all_of(drop_begin(operands), is_varying);
  if (isa<InsertElementInst, ShuffleVectorInst>(instruction)) {
    return std::all_of(instruction.op_begin(), instruction.op_begin() + 2, [&](const Value* part) {
      return is_varying(part) || isa<PoisonValue>(part);
    });
  }
  if (const auto* call = dyn_cast<CallInst>(&instruction)) {
    if (!isa<IntrinsicInst>(call) || isa<MemSetInst>(call)) return false;
    if (call->arg_empty()) return true;
  }
  // With no licence left, one varying operand makes any floating-point result vary.
  if (instruction.getType()->isFPOrFPVectorTy()) {
    return isa<PHINode>(instruction) ? all_of(operands, is_varying) : any_of(operands, is_varying);
  }
  if (instruction.getOpcode() == Instruction::Add) return any_of(operands, is_varying);
  // Integers cancel: a counter minus its start is a constant in each turn, and so is a product with
  // one that is zero.
  if (isa<PHINode, CmpInst>(instruction)) return false;
  return any_of(operands, is_varying) && all_of(operands, [&](const Value* operand) {
           return is_varying(operand) || isa<Constant>(operand);
         });
}

}  // namespace clutch
