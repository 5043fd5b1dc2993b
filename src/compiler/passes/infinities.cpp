#include "compiler/passes/infinities.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace clutch {
namespace {

/// `holder` is a function or a call.
void allow_infinities(auto& holder) {
  holder.removeFnAttr("no-infs-fp-math");
  holder.removeRetAttr(Attribute::NoFPClass);
  for (unsigned index = 0; index < holder.arg_size(); ++index) {
    holder.removeParamAttr(index, Attribute::NoFPClass);
  }
}

}  // namespace

void keep_infinities(Module& module) {
  for (Function& function : module) {
    allow_infinities(function);
    for (Instruction& instruction : instructions(function)) {
      if (auto* call = dyn_cast<CallBase>(&instruction)) allow_infinities(*call);
      if (!isa<FPMathOperator>(instruction)) continue;
      instruction.setHasNoInfs(false);
      // AMD's approximate division of doubles gives NaN for an infinite operand or quotient.
      if (instruction.getOpcode() == Instruction::FDiv &&
          instruction.getType()->getScalarType()->isDoubleTy()) {
        instruction.setHasApproxFunc(false);
      }
    }
  }
}

}  // namespace clutch
