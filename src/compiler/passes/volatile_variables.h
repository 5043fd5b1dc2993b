#pragma once

namespace llvm {
class Instruction;
class Module;
}  // namespace llvm

/// Programs make a private variable `volatile` to keep the optimiser from rearranging its
/// arithmetic, as in Kahan's sum. No other work-item can reach such a variable.
namespace clutch {

/// Whether the instruction is a `volatile` access to anything but a private variable.
bool is_shared_volatile(const llvm::Instruction& instruction);

/// After the optimiser, makes the floating-point ones plain, so that they can live in registers.
/// Integers stay, as a divisor of zero or the like must not become a constant. So does a variable
/// on which no result depends, as it is there to make a loop take time. Returns whether anything
/// changed.
bool make_private_variables_plain(llvm::Module& module);

}  // namespace clutch
