#pragma once

#include <llvm/IR/Module.h>

#include "compiler/passes/value_fences.h"

/// A kernel may overflow an `int` or divide by zero, and still run. Once its arguments are
/// constants LLVM can see that, and would take it to mean that the code never runs.
namespace clutch {

/// Lets signed arithmetic wrap, unless it makes an address or counts a loop's turns.
void let_integers_wrap(llvm::Module& module);

/// Makes each divisor that turns out to be zero a placeholder, so that the division stays. It does
/// the same for a dividend that turns out to be the least integer, whose quotient by -1 overflows.
void guard_divisors(llvm::Module& module);

/// After the optimiser, drops the guards of operands that are still variables, and answers the
/// rest.
void finish_divisors(llvm::Module& module, HiddenZero zero);

}  // namespace clutch
