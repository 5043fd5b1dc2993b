#include "compiler/passes/stray_reads.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassInstrumentation.h>

using namespace llvm;

namespace clutch {
namespace {

bool is_indexed_element(const Value* value) {
  while (const auto* conversion = dyn_cast<CastInst>(value)) value = conversion->getOperand(0);
  if (const auto* element = dyn_cast<ExtractElementInst>(value)) {
    return !isa<Constant>(element->getIndexOperand());
  }
  const auto* load = dyn_cast<LoadInst>(value);
  if (load == nullptr) return false;
  const auto* table = dyn_cast<GlobalVariable>(getUnderlyingObject(load->getPointerOperand()));
  return table != nullptr && table->isConstant();
}

/// What a load gives that starts outside its variable, or null for any other load.
Value* stray_value(LoadInst& load) {
  const DataLayout& layout = load.getDataLayout();
  std::int64_t offset = 0;
  auto* variable = dyn_cast<AllocaInst>(
      GetPointerBaseWithConstantOffset(load.getPointerOperand(), offset, layout));
  const auto size = variable != nullptr ? variable->getAllocationSize(layout) : std::nullopt;
  const auto is_inside = [&] { return static_cast<std::uint64_t>(offset) < size->getFixedValue(); };
  if (!size || is_inside()) return nullptr;

  Value* value = Constant::getNullValue(load.getType());
  // A vector that starts before the variable may reach into it.
  const auto* vector = dyn_cast<FixedVectorType>(load.getType());
  IRBuilder<> builder(&load);
  for (unsigned index = 0; vector != nullptr && index < vector->getNumElements(); ++index) {
    Type* element = vector->getElementType();
    if (is_inside()) {
      Value* place = builder.CreatePtrAdd(variable, builder.getInt32(offset));
      value = builder.CreateInsertElement(
          value, builder.CreateAlignedLoad(element, place, Align(1)), index);
    }
    offset += static_cast<std::int64_t>(layout.getTypeStoreSize(element));
  }
  return value;
}

/// The loads themselves stay, as cached analyses may name them.
void zero_stray_loads(Function& function) {
  for (Instruction& instruction : instructions(function)) {
    auto* load = dyn_cast<LoadInst>(&instruction);
    Value* value = load != nullptr && !load->use_empty() ? stray_value(*load) : nullptr;
    if (value != nullptr) load->replaceAllUsesWith(value);
  }
}

}  // namespace

void freeze_compared_elements(Module& module) {
  for (Function& function : module) {
    for (Instruction& instruction : instructions(function)) {
      if (!isa<CmpInst>(instruction)) continue;
      for (Use& operand : instruction.operands()) {
        if (is_indexed_element(operand)) {
          operand = new FreezeInst(operand, "", instruction.getIterator());
        }
      }
    }
  }
}

void tolerate_stray_reads(PassInstrumentationCallbacks& pipeline) {
  pipeline.registerShouldRunOptionalPassCallback(
      [](StringRef pass, const Any& /*unit*/) { return pass != "ConstraintEliminationPass"; });
  // Indices become constants in inlining and unrolling. SROA follows each at once, and LLVM offers
  // no place for a pass between them.
  pipeline.registerBeforeNonSkippedPassCallback([](StringRef pass, const Any& unit) {
    if (pass != "SROAPass") return;
    zero_stray_loads(*const_cast<Function*>(any_cast<const Function*>(unit)));
  });
}

}  // namespace clutch
