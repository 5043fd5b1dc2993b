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

bool reveals_groups(const GlobalValue& value) {
  const auto* function = dyn_cast<Function>(&value);
  if (function == nullptr) return value.getAddressSpace() == address_space::local;
  if (!function->isDeclaration()) return has_assembly(*function);
  constexpr std::array<StringRef, 4> words = {"group", "local", "barrier", "fence"};
  return function->isTargetIntrinsic() ||
         any_of(words, [&](StringRef word) { return function->getName().contains(word); });
}

bool is_local(const ArgumentInfo& argument) {
  return argument.kind == ArgumentInfo::Kind::local_pointer;
}

}  // namespace

void find_group_use(Module& module, std::vector<KernelInfo>& kernels) {
  const SetVector<Function*> seeing = functions_reaching(module, reveals_groups);
  for (KernelInfo& info : kernels) {
    Function* kernel = module.getFunction(info.name);
    info.sees_groups =
        seeing.contains(kernel) || has_assembly(*kernel) || any_of(info.arguments, is_local);
  }
}

}  // namespace clutch
