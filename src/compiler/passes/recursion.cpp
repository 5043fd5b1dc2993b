#include "compiler/passes/recursion.h"

#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/passes/call_graph.h"

using namespace llvm;

namespace clutch {
namespace {

constexpr unsigned most_levels = 4;
/// The instructions that all the copies of one cycle may add up to.
constexpr unsigned most_copied = 8000;

/// Puts a copy of the cycle between it and its callers.
void unfold_once(ArrayRef<Function*> cycle) {
  SmallPtrSet<const Function*, 8> inside(cycle.begin(), cycle.end());
  SmallVector<Function*> copies;
  for (Function* function : cycle) {
    ValueToValueMapTy mapped;
    copies.push_back(CloneFunction(function, mapped));
    inside.insert(copies.back());
  }
  for (auto [function, copy] : zip_equal(cycle, copies)) {
    function->replaceUsesWithIf(copy, [&](const Use& use) {
      const auto* call = dyn_cast<CallInst>(use.getUser());
      return call != nullptr && !inside.contains(call->getFunction());
    });
  }
}

}  // namespace

void unfold_recursion(Module& module) {
  for (const CallGroup& group : callees_first(module)) {
    if (!group.is_recursive) continue;
    unsigned size = 0;
    for (Function* function : group.functions) {
      function->removeFnAttr(Attribute::NoRecurse);
      function->removeFnAttr(Attribute::AlwaysInline);
      size += function->getInstructionCount();
    }
    for (unsigned level = 1; level <= most_levels && level * size <= most_copied; ++level) {
      unfold_once(group.functions);
    }
  }
}

SetVector<Function*> functions_reaching_recursion(Module& module) {
  SmallPtrSet<const GlobalValue*, 8> recursive;
  for (const CallGroup& group : callees_first(module)) {
    if (group.is_recursive) recursive.insert_range(group.functions);
  }
  return functions_reaching(module,
                            [&](const GlobalValue& value) { return recursive.contains(&value); });
}

}  // namespace clutch
