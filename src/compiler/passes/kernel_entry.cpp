#include "compiler/passes/kernel_entry.h"

#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

#include "compiler/build_error.h"
#include "compiler/passes/address_spaces.h"
#include "compiler/passes/call_graph.h"
#include "compiler/passes/kernel_info.h"

using namespace llvm;

namespace clutch {

Value* field_address(Builder& builder, Value* record, std::uint64_t offset) {
  return builder.CreateInBoundsPtrAdd(record, builder.getInt64(offset));
}

Value* load_field(Builder& builder, Type* type, Value* record, std::uint64_t offset) {
  return builder.CreateLoad(type, field_address(builder, record, offset));
}

void move_body(Function& kernel, Function& function) {
  function.splice(function.end(), &kernel);
  function.addFnAttrs(AttrBuilder(kernel.getContext(), kernel.getAttributes().getFnAttrs()));
  function.setSubprogram(kernel.getSubprogram());
  kernel.setSubprogram(nullptr);
}

Value* load_argument(Builder& builder, const Argument& argument, const ArgumentInfo& info,
                     Value* address) {
  const Align alignment(parameter_alignment(info.size));
  if (argument.hasByRefAttr()) return address;
  if (!argument.hasByValAttr()) {
    return builder.CreateAlignedLoad(argument.getType(), address, alignment);
  }
  if (argument.getParamAlign().valueOrOne() <= alignment) return address;
  // The type is aligned more strictly than the parameter block is.
  AllocaInst* copy = builder.CreateAlloca(argument.getParamByValType());
  copy->setAlignment(argument.getParamAlign().value_or(copy->getAlign()));
  builder.CreateMemCpy(copy, copy->getAlign(), address, alignment, info.size);
  return copy;
}

Value* local_argument(Builder& builder, Value* base, Value* offset) {
  // The mask changes nothing, but tells the optimiser of the alignment.
  Value* aligned = builder.CreateAnd(offset, ~(local_alignment - 1));
  return builder.CreateInBoundsPtrAdd(base, aligned);
}

void replace_calls(Function& function, StringRef name,
                   function_ref<Value*(Builder&, CallInst&)> result) {
  for (CallInst* call : calls_to(function, name)) {
    Builder builder(call);
    call->replaceAllUsesWith(result(builder, *call));
    call->eraseFromParent();
  }
}

void replace_calls(Function& function, StringRef name, Value* result) {
  replace_calls(function, name, [&](Builder& /*builder*/, CallInst& /*call*/) { return result; });
}

void fix_group_size(Function& function, const std::array<std::uint32_t, 3>& size) {
  replace_calls(function, "__clutch_required_size",
                ConstantDataVector::get(function.getContext(), ArrayRef(size)));
}

LocalVariables::LocalVariables(Function& function) : function_(function) {
  const DataLayout& layout = function.getDataLayout();
  for (GlobalVariable& variable : function.getParent()->globals()) {
    if (variable.getAddressSpace() != address_space::local || variable.isDeclaration()) continue;
    convertUsersOfConstantsToInstructions(&variable, &function);
    if (none_of(variable.uses(), [&](const Use& use) { return is_in(function, use); })) continue;

    // Arrays are aligned for the widest load, as kernels cast them to vectors.
    const std::uint64_t size = layout.getTypeAllocSize(variable.getValueType());
    const Align alignment = std::max(variable.getAlign().valueOrOne(), Align(size >= 16 ? 16 : 1));
    variable.setAlignment(alignment);
    offsets_.emplace_back(&variable, alignTo(size_, alignment));
    size_ = offsets_.back().second + size;
  }
  if (size_ > INT32_MAX) reject("a kernel declares {} bytes of local memory", size_);
}

void LocalVariables::move_to(Value* base) const {
  Builder builder(&*function_.getEntryBlock().begin());
  for (const auto& [variable, offset] : offsets_) {
    Value* address = field_address(builder, base, offset);
    variable->replaceUsesWithIf(address, [&](const Use& use) { return is_in(function_, use); });
  }
}

}  // namespace clutch
