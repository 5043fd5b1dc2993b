#include "compiler/targets/cpu_stack.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "abi/cpu_kernel.h"
#include "compiler/passes/call_graph.h"
#include "compiler/passes/recursion.h"

using namespace llvm;

namespace clutch {
namespace {

using Sizes = DenseMap<const Value*, std::uint64_t>;

/// The function's variables, and the copies of structures that it makes for a call.
std::uint64_t own_bytes(const Function& function) {
  const DataLayout& layout = function.getDataLayout();
  std::uint64_t own = 0;
  std::uint64_t most_copied = 0;
  for (const Instruction& instruction : instructions(function)) {
    if (const auto* variable = dyn_cast<AllocaInst>(&instruction)) {
      // A size that is known only at run time could be any.
      const std::optional<TypeSize> size = variable->getAllocationSize(layout);
      own = SaturatingAdd(own, size ? size->getFixedValue() : UINT64_MAX,
                          variable->getAlign().value() - 1);
    }
    const auto* call = dyn_cast<CallInst>(&instruction);
    std::uint64_t copied = 0;
    for (unsigned index = 0; call != nullptr && index < call->arg_size(); ++index) {
      if (Type* type = call->getParamByValType(index)) {
        copied = SaturatingAdd(copied, layout.getTypeAllocSize(type).getFixedValue());
      }
    }
    most_copied = std::max(most_copied, copied);
  }
  return SaturatingAdd(own, most_copied);
}

/// The bytes that each function needs, with its callees. A recursion counts once.
Sizes stack_needs(Module& module) {
  Sizes known;
  for (const CallGroup& group : callees_first(module)) {
    std::uint64_t own = 0;
    std::uint64_t deepest = 0;
    for (const Function* function : group.functions) {
      own = SaturatingAdd(own, own_bytes(*function));
      for (const Instruction& instruction : instructions(function)) {
        const auto* call = dyn_cast<CallInst>(&instruction);
        if (call != nullptr) deepest = std::max(deepest, known.lookup(call->getCalledOperand()));
      }
    }
    for (const Function* function : group.functions) known[function] = SaturatingAdd(own, deepest);
  }
  return known;
}

void guard_depth(Function& function) {
  IRBuilder<> builder(function.getContext());
  builder.SetInsertPointPastAllocas(&function);
  Type* pointer = builder.getPtrTy();
  Value* group =
      builder.CreateCall(function.getParent()->getOrInsertFunction("__clutch_cpu_group", pointer));
  const auto field = [&](std::uint64_t offset) {
    return builder.CreateLoad(pointer, builder.CreatePtrAdd(group, builder.getInt64(offset)));
  };
  Value* here = builder.CreateIntrinsic(pointer, Intrinsic::frameaddress, builder.getInt32(0));
  Value* used =
      builder.CreatePtrDiff(builder.getInt8Ty(), field(offsetof(CpuGroup, stack_top)), here);
  Value* is_full = builder.CreateICmpUGT(used, builder.getInt64(cpu_recursion_limit));
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(is_full, builder.GetInsertPoint(), true));
  builder.CreateCall(FunctionType::get(builder.getVoidTy(), false),
                     field(offsetof(CpuGroup, abandon)));
}

}  // namespace

void guard_recursion(Module& module) {
  for (const CallGroup& group : callees_first(module)) {
    if (!group.is_recursive) continue;
    for (Function* function : group.functions) guard_depth(*function);
  }
}

void refuse_to_run(Function& entry) {
  entry.deleteBody();
  // What the optimiser inferred of the old body, such as the range of its result, no longer holds.
  entry.setAttributes({});
  IRBuilder<> builder(BasicBlock::Create(entry.getContext(), "", &entry));
  builder.CreateRet(builder.getInt32(cpu_kernel_too_large));
}

void limit_stacks(Module& module) {
  // The kernel's copy of its launch, and the like, do not count against the user's limit.
  constexpr std::uint64_t allowance = 1 << 20;
  const Sizes needs = stack_needs(module);
  const SetVector<Function*> recursive = functions_reaching_recursion(module);
  for (Function& function : module) {
    if (function.isDeclaration() || function.hasLocalLinkage()) continue;
    const std::uint64_t limit =
        cpu_private_limit - (recursive.contains(&function) ? cpu_recursion_limit : 0);
    if (needs.lookup(&function) > limit + allowance) refuse_to_run(function);
  }
}

}  // namespace clutch
