#include "compiler/passes/address_spaces.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace clutch {

bool points_into(const Value* pointer, unsigned space) {
  const auto is_there = [&](const Value* each) {
    return each->getType()->getPointerAddressSpace() == space;
  };
  if (is_there(pointer)) return true;
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  return all_of(objects, is_there);
}

bool accesses(const Instruction& instruction, unsigned space) {
  const Value* pointer = getLoadStorePointerOperand(&instruction);
  return pointer != nullptr && points_into(pointer, space);
}

}  // namespace clutch
