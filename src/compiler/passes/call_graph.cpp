#include "compiler/passes/call_graph.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

using namespace llvm;

namespace clutch {
namespace {

void add_users(Value& value, SetVector<Function*>& functions) {
  for (User* user : value.users()) {
    if (auto* instruction = dyn_cast<Instruction>(user)) {
      functions.insert(instruction->getFunction());
    } else if (!isa<GlobalValue>(user)) {
      add_users(*user, functions);
    }
  }
}

}  // namespace

bool is_call_of(const Value* value, std::initializer_list<Intrinsic::ID> intrinsics) {
  const auto* call = dyn_cast<IntrinsicInst>(value);
  return call != nullptr && is_contained(intrinsics, call->getIntrinsicID());
}

bool is_group_barrier(const Instruction& instruction) {
  return is_call_of(&instruction, {Intrinsic::nvvm_barrier_cta_sync_aligned_all});
}

bool is_kernel(const Function& function) {
  return function.hasKernelCallingConv() && !function.isDeclaration();
}

SetVector<Function*> functions_reaching(Module& module,
                                        function_ref<bool(const GlobalValue&)> chosen) {
  SetVector<Function*> functions;
  for (GlobalValue& value : module.global_values()) {
    if (chosen(value)) add_users(value, functions);
  }
  for (std::size_t next = 0; next < functions.size(); ++next) {
    add_users(*functions[next], functions);
  }
  return functions;
}

std::vector<CallGroup> callees_first(Module& module) {
  CallGraph graph(module);
  // LLVM leaves out a call whose types are not the function's, as after an old-style declaration.
  for (Function& callee : module) {
    for (CallInst* call : calls_of(callee)) {
      if (call->getCalledFunction() == nullptr) {
        graph[call->getFunction()]->addCalledFunction(nullptr, graph[&callee]);
      }
    }
  }
  std::vector<CallGroup> groups;
  for (auto component = scc_begin(&graph); !component.isAtEnd(); ++component) {
    CallGroup group{.is_recursive = component.hasCycle()};
    for (const CallGraphNode* node : *component) {
      Function* function = node->getFunction();
      if (function != nullptr && !function->isDeclaration()) group.functions.push_back(function);
    }
    if (!group.functions.empty()) groups.push_back(std::move(group));
  }
  return groups;
}

void call_kernel_bodies(Module& module) {
  for (Function& function : module) {
    if (!is_kernel(function) || function.use_empty()) continue;
    if (Function* body = module.getFunction((kernel_body_prefix + function.getName()).str())) {
      function.replaceUsesWithIf(body, [](Use& use) { return isa<CallInst>(use.getUser()); });
    }
  }
}

void fold_calls(Module& module, StringRef name, std::uint64_t result) {
  Function* function = module.getFunction(name);
  if (function == nullptr) return;
  for (User* call : make_early_inc_range(function->users())) {
    call->replaceAllUsesWith(ConstantInt::get(call->getType(), result));
    cast<Instruction>(call)->eraseFromParent();
  }
  function->eraseFromParent();
}

SmallVector<CallInst*> calls_of(Function& callee) {
  SmallVector<CallInst*> calls;
  for (Use& use : callee.uses()) {
    auto* call = dyn_cast<CallInst>(use.getUser());
    if (call != nullptr && call->isCallee(&use)) calls.push_back(call);
  }
  return calls;
}

bool is_in(const Function& function, const Use& use) {
  const auto* instruction = dyn_cast<Instruction>(use.getUser());
  return instruction != nullptr && instruction->getFunction() == &function;
}

SmallVector<CallInst*> calls_to(Function& caller, StringRef name) {
  SmallVector<CallInst*> calls;
  if (Function* callee = caller.getParent()->getFunction(name)) {
    for (User* user : callee->users()) {
      auto* call = dyn_cast<CallInst>(user);
      if (call != nullptr && call->getFunction() == &caller) calls.push_back(call);
    }
  }
  return calls;
}

}  // namespace clutch
