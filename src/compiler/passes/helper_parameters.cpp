#include "compiler/passes/helper_parameters.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/ReplaceConstant.h>

#include "compiler/passes/address_spaces.h"
#include "compiler/passes/call_graph.h"
#include "compiler/passes/kernel_entry.h"

using namespace llvm;

namespace clutch {
namespace {

/// Local variables and primitives, in the order of the parameters that stand for them.
using Needs = SmallVector<GlobalValue*>;

bool is_known_to_kernels_only(const GlobalValue& value) {
  const auto* function = dyn_cast<Function>(&value);
  if (function == nullptr) return value.getAddressSpace() == address_space::local;
  return function->isDeclaration() && function->getName().starts_with(primitive_prefix) &&
         function->arg_empty() && !function->getReturnType()->isVoidTy();
}

FunctionType* extended(FunctionType* type, const Needs& needs) {
  SmallVector<Type*> types(type->params());
  for (GlobalValue* need : needs) {
    const auto* primitive = dyn_cast<Function>(need);
    types.push_back(primitive != nullptr ? primitive->getReturnType() : need->getType());
  }
  return FunctionType::get(type->getReturnType(), types, false);
}

/// A function that is declared `const` or `pure` now reads the launch through a parameter.
AttributeList without_memory_promise(LLVMContext& context, AttributeList attributes) {
  return attributes.removeFnAttribute(context, Attribute::Memory);
}

void extend_call(CallInst& call, Function& callee, const Needs& needs) {
  Builder builder(&call);
  SmallVector<Value*> arguments(call.args());
  for (GlobalValue* need : needs) {
    auto* primitive = dyn_cast<Function>(need);
    arguments.push_back(primitive != nullptr ? builder.CreateCall(primitive) : cast<Value>(need));
  }
  CallInst* longer =
      builder.CreateCall(extended(call.getFunctionType(), needs), &callee, arguments);
  longer->setCallingConv(call.getCallingConv());
  longer->setAttributes(without_memory_promise(call.getContext(), call.getAttributes()));
  call.replaceAllUsesWith(longer);
  call.eraseFromParent();
}

/// Replaces the helper by one with more parameters, which its callers fill as a kernel would.
Function& extend_helper(Function& helper, const Needs& needs) {
  Function& longer = *Function::Create(extended(helper.getFunctionType(), needs),
                                       helper.getLinkage(), "", helper.getParent());
  longer.copyAttributesFrom(&helper);
  move_body(helper, longer);
  longer.setAttributes(without_memory_promise(helper.getContext(), helper.getAttributes()));
  longer.takeName(&helper);
  for (auto [from, to] : zip(helper.args(), longer.args())) from.replaceAllUsesWith(&to);
  for (CallInst* call : calls_of(helper)) extend_call(*call, longer, needs);
  helper.replaceAllUsesWith(&longer);
  helper.eraseFromParent();
  return longer;
}

void use_parameter(Function& helper, GlobalValue& need, Argument& parameter) {
  if (isa<Function>(need)) return replace_calls(helper, need.getName(), &parameter);
  convertUsersOfConstantsToInstructions(&need, &helper);
  need.replaceUsesWithIf(&parameter, [&](const Use& use) { return is_in(helper, use); });
}

}  // namespace

void pass_launch_to_helpers(Module& module) {
  MapVector<Function*, Needs> helpers;
  for (GlobalValue& need : module.global_values()) {
    if (!is_known_to_kernels_only(need)) continue;
    const auto is_need = [&](const GlobalValue& value) { return &value == &need; };
    for (Function* function : functions_reaching(module, is_need)) {
      if (!is_kernel(*function)) helpers[function].push_back(&need);
    }
  }
  auto extended_helpers = helpers.takeVector();
  for (auto& [helper, needs] : extended_helpers) helper = &extend_helper(*helper, needs);
  for (auto& [helper, needs] : extended_helpers) {
    const auto parameters = drop_begin(helper->args(), helper->arg_size() - needs.size());
    for (auto [need, parameter] : zip_equal(needs, parameters)) {
      use_parameter(*helper, *need, parameter);
    }
  }
}

}  // namespace clutch
