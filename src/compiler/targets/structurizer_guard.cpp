#include "compiler/targets/structurizer_guard.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Pass.h>

using namespace llvm;

namespace clutch {
namespace {

/// Passes each value that a block computes for a phi through a `freeze`, which costs no
/// instruction. It cannot be hoisted, as its operand is in the same block.
class PinPhiInputs final : public FunctionPass {
 public:
  PinPhiInputs() : FunctionPass(id) {}

  StringRef getPassName() const override { return "Pin the inputs of phis"; }
  void getAnalysisUsage(AnalysisUsage& usage) const override { usage.setPreservesCFG(); }

  bool runOnFunction(Function& function) override {
    for (BasicBlock& block : function) {
      BasicBlock* next = block.getSingleSuccessor();
      if (next == nullptr) continue;
      IRBuilder<> builder(block.getTerminator());
      for (PHINode& phi : next->phis()) {
        auto* input = dyn_cast<Instruction>(phi.getIncomingValueForBlock(&block));
        if (input != nullptr && input->getParent() == &block && !isa<PHINode>(input)) {
          phi.setIncomingValueForBlock(&block, builder.CreateFreeze(input));
        }
      }
    }
    return true;
  }

 private:
  static inline char id = 0;
};

}  // namespace

void GuardedPassManager::add(Pass* pass) {
  if (pass->getPassName() == "Structurize control flow") {
    llvm::legacy::PassManager::add(new PinPhiInputs);
  }
  llvm::legacy::PassManager::add(pass);
}

}  // namespace clutch
