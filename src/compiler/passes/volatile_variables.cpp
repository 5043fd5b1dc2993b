#include "compiler/passes/volatile_variables.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace clutch {
namespace {

/// The private variable that a load or a store accesses, or null.
const Value* variable_of(const Instruction& access) {
  const Value* pointer = getLoadStorePointerOperand(&access);
  return pointer != nullptr ? dyn_cast<AllocaInst>(getUnderlyingObject(pointer)) : nullptr;
}

/// Whether a value that these accesses load is used to compute one that leaves private memory.
bool reaches_result(ArrayRef<Instruction*> accesses) {
  SetVector<const Instruction*> derived(accesses.begin(), accesses.end());
  for (std::size_t next = 0; next < derived.size(); ++next) {
    const Instruction& step = *derived[next];
    if (isa<ReturnInst>(step) || (isa<StoreInst>(step) && variable_of(step) == nullptr))
      return true;
    for (const User* user : step.users()) derived.insert(cast<Instruction>(user));
  }
  return false;
}

}  // namespace

bool is_shared_volatile(const Instruction& instruction) {
  return instruction.isVolatile() && variable_of(instruction) == nullptr;
}

bool make_private_variables_plain(Module& module) {
  MapVector<const Value*, SmallVector<Instruction*>> variables;
  for (Function& function : module) {
    for (Instruction& access : instructions(function)) {
      if (!access.isVolatile() || access.isAtomic() || is_shared_volatile(access) ||
          !getLoadStoreType(&access)->isFPOrFPVectorTy()) {
        continue;
      }
      variables[variable_of(access)].push_back(&access);
    }
  }
  variables.remove_if([](const auto& variable) { return !reaches_result(variable.second); });
  for (const auto& accesses : make_second_range(variables)) {
    for (Instruction* access : accesses) {
      if (auto* load = dyn_cast<LoadInst>(access)) load->setVolatile(false);
      if (auto* store = dyn_cast<StoreInst>(access)) store->setVolatile(false);
    }
  }
  return !variables.empty();
}

}  // namespace clutch
