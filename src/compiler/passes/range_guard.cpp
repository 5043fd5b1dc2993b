#include "compiler/passes/range_guard.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/passes/call_graph.h"

using namespace llvm;

namespace clutch {
namespace {

/// Whether the function itself may ask for its global id along `axis` or a later one.
bool asks_for_id(const Function& function, unsigned axis) {
  return any_of(instructions(function), [&](const Instruction& instruction) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    const Function* callee = call ? call->getCalledFunction() : nullptr;
    if (callee == nullptr) return false;
    if (callee->getName() == "_Z20get_global_linear_idv") return true;
    if (callee->getName() != "_Z13get_global_idj") return false;
    const auto* asked = dyn_cast<ConstantInt>(call->getArgOperand(0));
    return asked == nullptr || asked->getZExtValue() >= axis;
  });
}

SetVector<Function*> functions_asking(Module& module, unsigned axis) {
  SetVector<Function*> asking;
  for (Function& function : module) {
    if (asks_for_id(function, axis)) asking.insert(&function);
  }
  asking.set_union(functions_reaching(module, [&](const GlobalValue& value) {
    const auto* function = dyn_cast<Function>(&value);
    return function != nullptr && asks_for_id(*function, axis);
  }));
  return asking;
}

void add_guard(Function& kernel, unsigned axes) {
  BasicBlock& entry = kernel.getEntryBlock();
  BasicBlock* inside = entry.splitBasicBlock(entry.getFirstNonPHIOrDbgOrAlloca());
  BasicBlock* beyond = BasicBlock::Create(kernel.getContext(), "", &kernel);
  IRBuilder<>(beyond).CreateRetVoid();
  entry.getTerminator()->eraseFromParent();

  IRBuilder<> builder(&entry);
  const FunctionCallee is_beyond = kernel.getParent()->getOrInsertFunction(
      "__clutch_is_beyond_range", builder.getInt1Ty(), builder.getInt32Ty());
  Value* any = builder.getFalse();
  for (unsigned axis = 0; axis < axes; ++axis) {
    any = builder.CreateOr(builder.CreateCall(is_beyond, builder.getInt32(axis)), any);
  }
  builder.CreateCondBr(any, beyond, inside);
}

}  // namespace

void guard_ranges(Module& module, std::vector<KernelInfo>& kernels) {
  // A guard costs one comparison along an axis whose id the kernel computes anyway. Along the
  // others, ranges are almost always one work-item long.
  const std::array asking{functions_asking(module, 0), functions_asking(module, 1),
                          functions_asking(module, 2)};
  for (KernelInfo& info : kernels) {
    Function* kernel = module.getFunction(info.name);
    if (info.sees_groups || info.required_local_size[0] != 0) continue;
    info.guarded_axes = count_if(asking, [&](const auto& set) { return set.contains(kernel); });
    if (info.guarded_axes > 0) add_guard(*kernel, info.guarded_axes);
  }
}

}  // namespace clutch
