#include "compiler/passes/multiply_adds.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace clutch {
namespace {

constexpr StringLiteral prefix = "clutch.multiply_add.";

/// `(a, b)` gives `a * b + a`.
FunctionCallee placeholder(Module& module, Type* type) {
  std::string name = prefix.str();
  raw_string_ostream(name) << *type;
  FunctionCallee callee = module.getOrInsertFunction(name, type, type, type);
  auto& function = cast<Function>(*callee.getCallee());
  function.setDoesNotAccessMemory();
  function.setDoesNotThrow();
  function.setWillReturn();
  function.setSpeculatable();
  return callee;
}

bool feeds_multiplication(const Instruction& sum) {
  return any_of(sum.users(),
                [](const User* user) { return match(user, m_Mul(m_Value(), m_Value())); });
}

}  // namespace

void hide_multiply_adds(Module& module) {
  for (Function& function : module) {
    for (Instruction& sum : make_early_inc_range(instructions(function))) {
      Value* a = nullptr;
      Value* b = nullptr;
      if (!match(&sum, m_c_Add(m_Value(a), m_OneUse(m_c_Mul(m_Deferred(a), m_Value(b))))) ||
          isa<Constant>(a) || isa<Constant>(b) || !feeds_multiplication(sum)) {
        continue;
      }
      sum.replaceAllUsesWith(
          IRBuilder<>(&sum).CreateCall(placeholder(module, sum.getType()), {a, b}));
      sum.eraseFromParent();
    }
  }
}

void restore_multiply_adds(Module& module) {
  for (Function& function : make_early_inc_range(module)) {
    if (!function.getName().starts_with(prefix)) continue;
    for (User* user : make_early_inc_range(function.users())) {
      auto& call = cast<CallInst>(*user);
      IRBuilder<> builder(&call);
      Value* a = call.getArgOperand(0);
      call.replaceAllUsesWith(builder.CreateAdd(builder.CreateMul(a, call.getArgOperand(1)), a));
      call.eraseFromParent();
    }
    function.eraseFromParent();
  }
}

}  // namespace clutch
