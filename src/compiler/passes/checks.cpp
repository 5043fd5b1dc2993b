#include "compiler/passes/checks.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>

#include "compiler/build_error.h"
#include "compiler/passes/call_graph.h"

using namespace llvm;

namespace clutch {
namespace {

/// Its name in the source.
std::string source_name(const GlobalValue& value) {
  // A dot starts the suffix of a function's copy.
  StringRef name = value.getName().split('.').first;
  name.consume_front(internal_prefix);
  name.consume_front(kernel_body_prefix);
  return demangle(name);
}

}  // namespace

void reject_recursive(const Function& function, StringRef why) {
  reject("'{}' is recursive, {}", source_name(function), why.str());
}

void reject_undefined(const Module& module) {
  SmallVector<std::string> names;
  for (const GlobalValue& value : module.global_values()) {
    const StringRef name = value.getName();
    if (value.isDeclaration() && !value.use_empty() && !name.starts_with("llvm.") &&
        name != dynamic_local_name && name != "__nvvm_reflect") {
      names.push_back("'" + source_name(value) + "'");
    }
  }
  if (!names.empty()) reject("undefined reference to {}", join(names, ", "));
}

void reject_mismatched_calls(const Module& module) {
  for (const Function& callee : module) {
    for (const User* user : callee.users()) {
      const auto* call = dyn_cast<CallInst>(user);
      if (call != nullptr && call->getFunctionType() != callee.getFunctionType() &&
          (callee.hasFnAttribute(spirv_attribute) ||
           call->getFunction()->hasFnAttribute(spirv_attribute))) {
        reject("'{}' is called with other types than it is defined with", source_name(callee));
      }
    }
  }
}

}  // namespace clutch
