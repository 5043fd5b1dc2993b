#pragma once

namespace llvm {
class Module;
}

/// LLVM factors the integer `a * b + a` into `a * (b + 1)`, and a chain of those into still more
/// additions. On a GPU, where a multiply and an add are one instruction, that is half as much work
/// again. These two go before and after the optimiser.
namespace clutch {

/// Turns each such sum that feeds another multiplication into an opaque call. The others are
/// likely to be indices, which the optimiser must be able to analyse.
void hide_multiply_adds(llvm::Module& module);

void restore_multiply_adds(llvm::Module& module);

}  // namespace clutch
