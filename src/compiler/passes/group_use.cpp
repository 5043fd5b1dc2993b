#include "compiler/passes/group_use.h"

#include <llvm/IR/InstIterator.h>

#include "compiler/passes/address_spaces.h"
#include "compiler/passes/call_graph.h"

using namespace llvm;

namespace clutch {
namespace {

bool has_assembly(const Function& function) {
  return any_of(instructions(function), [](const Instruction& instruction) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    return call != nullptr && call->isInlineAsm();
  });
}

bool is_gpu_code(const GlobalValue& value) {
  const auto* function = dyn_cast<Function>(&value);
  return function != nullptr && (function->isTargetIntrinsic() || has_assembly(*function));
}

bool reveals_groups(const GlobalValue& value) {
  const auto* function = dyn_cast<Function>(&value);
  if (function == nullptr) return value.getAddressSpace() == address_space::local;
  constexpr std::array<StringRef, 4> words = {"group", "local", "barrier", "fence"};
  return function->isDeclaration() &&
         any_of(words, [&](StringRef word) { return function->getName().contains(word); });
}

bool is_local(const ArgumentInfo& argument) {
  return argument.kind == ArgumentInfo::Kind::local_pointer;
}

}  // namespace

void find_group_use(Module& module, std::vector<KernelInfo>& kernels) {
  const SetVector<Function*> seeing = functions_reaching(module, reveals_groups);
  const SetVector<Function*> special = functions_reaching(module, is_gpu_code);
  for (KernelInfo& info : kernels) {
    Function* kernel = module.getFunction(info.name);
    const bool has_gpu_code = special.contains(kernel) || has_assembly(*kernel);
    info.sees_groups = has_gpu_code || seeing.contains(kernel) || any_of(info.arguments, is_local);
    info.interleavable = !has_gpu_code;
  }
}

}  // namespace clutch
