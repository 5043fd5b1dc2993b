#include "compiler/passes/unset_variables.h"

#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/IR/CycleInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/passes/address_spaces.h"

using namespace llvm;

namespace clutch {
namespace {

/// The placeholder is the low byte of this variable's address, which LLVM cannot know. If it were
/// zero, LLVM would drop the program's own stores of zero, and the fill could never be removed.
constexpr StringLiteral placeholder_name = "clutch.unset";

Constant* placeholder(Module& module) {
  Type* byte = Type::getInt8Ty(module.getContext());
  GlobalVariable* variable = module.getOrInsertGlobal(placeholder_name, byte);
  variable->setAlignment(Align(1));
  return ConstantExpr::getPtrToInt(variable, byte);
}

/// Makes a variable that is declared in a loop live as long as its function, so that each turn of
/// the loop finds what the last turn left in it.
void keep_between_turns(AllocaInst& variable, const CycleInfo& cycles) {
  SmallVector<Instruction*> markers;
  for (User* user : variable.users()) {
    if (auto* marker = dyn_cast<LifetimeIntrinsic>(user)) markers.push_back(marker);
  }
  const auto repeats = [&](const Instruction* marker) {
    return cycles.getCycle(marker->getParent()) != nullptr;
  };
  if (none_of(markers, repeats)) return;
  for (Instruction* marker : markers) marker->eraseFromParent();
}

/// The places from which the variable's contents are undefined.
SmallVector<Instruction*> beginnings(AllocaInst& variable) {
  SmallVector<Instruction*> starts;
  for (User* user : variable.users()) {
    auto* marker = dyn_cast<IntrinsicInst>(user);
    if (marker != nullptr && marker->getIntrinsicID() == Intrinsic::lifetime_start) {
      starts.push_back(marker);
    }
  }
  if (starts.empty()) starts.push_back(&variable);
  for (Instruction*& start : starts) {
    start = start->getNextNode();
    while (isa<AllocaInst>(start)) start = start->getNextNode();
  }
  return starts;
}

void fill(AllocaInst& variable) {
  const std::optional<TypeSize> size = variable.getAllocationSize(variable.getDataLayout());
  if (!size || !variable.isStaticAlloca()) return;
  Type* type = variable.getAllocatedType();
  for (Instruction* beginning : beginnings(variable)) {
    IRBuilder<> builder(beginning->getParent(), beginning->getIterator());
    if (type->isAggregateType()) {
      builder.CreateMemSet(&variable, placeholder(*variable.getModule()), size->getFixedValue(),
                           variable.getAlign());
    } else if (!type->isTargetExtTy()) {
      builder.CreateAlignedStore(Constant::getNullValue(type), &variable, variable.getAlign());
    }
  }
}

void zero(AllocaInst& variable) {
  const TypeSize element = variable.getDataLayout().getTypeAllocSize(variable.getAllocatedType());
  for (Instruction* beginning : beginnings(variable)) {
    IRBuilder<> builder(beginning->getParent(), beginning->getIterator());
    Value* count = builder.CreateZExtOrTrunc(variable.getArraySize(), builder.getInt64Ty());
    builder.CreateMemSet(&variable, builder.getInt8(0),
                         builder.CreateMul(count, builder.getInt64(element)), variable.getAlign());
  }
}

}  // namespace

void keep_unset_local_variables(Module& module) {
  for (GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() == address_space::local) variable.setExternallyInitialized(true);
  }
}

void fill_unset_variables(Module& module) {
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    CycleInfo cycles;
    cycles.compute(function);
    for (Instruction& instruction : function.getEntryBlock()) {
      auto* variable = dyn_cast<AllocaInst>(&instruction);
      if (variable == nullptr) continue;
      keep_between_turns(*variable, cycles);
      fill(*variable);
    }
  }
}

void zero_private_memory(Module& module) {
  for (Function& function : module) {
    for (Instruction& instruction : instructions(function)) {
      auto* variable = dyn_cast<AllocaInst>(&instruction);
      if (variable != nullptr && !variable->getAllocatedType()->isTargetExtTy()) zero(*variable);
    }
  }
}

void settle_unset_variables(Module& module, std::uint64_t largest_fill) {
  GlobalVariable* variable = module.getNamedGlobal(placeholder_name);
  if (variable == nullptr) return;
  Constant* unset = placeholder(module);
  SmallVector<WeakVH> users(unset->users());
  for (Value* user : users) {
    auto* filling = dyn_cast<MemSetInst>(user);
    if (filling == nullptr) continue;
    const std::optional<APInt> size = filling->getLengthInBytes();
    if (!size || size->ugt(largest_fill)) filling->eraseFromParent();
  }
  variable->replaceAllUsesWith(Constant::getNullValue(variable->getType()));
  variable->eraseFromParent();
  for (Value* user : users) {
    auto* instruction = dyn_cast_or_null<Instruction>(user);
    Value* known = instruction ? simplifyInstruction(instruction, module.getDataLayout()) : nullptr;
    if (known != nullptr) replaceAndRecursivelySimplify(instruction, known);
  }
}

}  // namespace clutch
