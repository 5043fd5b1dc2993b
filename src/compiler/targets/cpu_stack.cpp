#include "compiler/targets/cpu_stack.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "abi/cpu_kernel.h"

using namespace llvm;

namespace clutch {
namespace {

using Sizes = DenseMap<const Function*, std::uint64_t>;

/// Recursion was rejected earlier, so this ends.
std::uint64_t private_bytes(const Function& function, Sizes& known) {
  if (const auto found = known.find(&function); found != known.end()) return found->second;
  const DataLayout& layout = function.getDataLayout();
  std::uint64_t own = 0;
  std::uint64_t deepest = 0;
  for (const Instruction& instruction : instructions(function)) {
    if (const auto* variable = dyn_cast<AllocaInst>(&instruction)) {
      // A size that is known only at run time could be any.
      const std::optional<TypeSize> size = variable->getAllocationSize(layout);
      own = SaturatingAdd(own, size ? size->getFixedValue() : UINT64_MAX,
                          variable->getAlign().value() - 1);
    }
    const auto* call = dyn_cast<CallInst>(&instruction);
    const auto* callee = call ? dyn_cast<Function>(call->getCalledOperand()) : nullptr;
    if (callee == nullptr) continue;
    std::uint64_t below = private_bytes(*callee, known);
    for (unsigned index = 0; index < call->arg_size(); ++index) {
      if (Type* copied = call->getParamByValType(index)) {
        below = SaturatingAdd(below, layout.getTypeAllocSize(copied).getFixedValue());
      }
    }
    deepest = std::max(deepest, below);
  }
  return known[&function] = SaturatingAdd(own, deepest);
}

}  // namespace

std::uint64_t private_bytes(const Function& function) {
  Sizes known;
  return private_bytes(function, known);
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
  Sizes known;
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    if (!function.hasLocalLinkage() &&
        private_bytes(function, known) > cpu_private_limit + allowance) {
      refuse_to_run(function);
    }
  }
}

}  // namespace clutch
