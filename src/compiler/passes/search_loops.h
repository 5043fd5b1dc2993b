#pragma once

#include <llvm/IR/PassManager.h>

namespace clutch {

/// Speeds up a loop that goes through an array until an element passes a test. Each turn of such a
/// loop waits for its own load, because the next load may run only if the test fails. The loop gets
/// another in front, which tests several elements at once, and skips them if none passes.
///
/// The loads run ahead of the program's, so they stay within the loop's bound, and within memory
/// that cannot fault: a variable, or the page of an element that the program does read.
/// A short search would lose in any memory but local, so the others need the function to have the
/// `may_load_early` attribute.
struct SkipThroughSearches : llvm::PassInfoMixin<SkipThroughSearches> {
  static llvm::PreservedAnalyses run(llvm::Function& function,
                                     llvm::FunctionAnalysisManager& analyses);
};

}  // namespace clutch
