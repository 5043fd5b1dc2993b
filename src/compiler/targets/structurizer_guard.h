#pragma once

#include <llvm/IR/LegacyPassManager.h>

namespace clutch {

/// The code generator's passes, with a guard against a fault in LLVM 22's StructurizeCFG, which
/// only the AMD target runs. That pass hoists free instructions out of an `else` block. Where three
/// or more paths meet, one of them can then get poison in place of the value.
class GuardedPassManager final : public llvm::legacy::PassManager {
 public:
  void add(llvm::Pass* pass) override;
};

}  // namespace clutch
