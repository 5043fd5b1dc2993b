#pragma once

#include <llvm/IR/Module.h>

/// LLVM may delete any code that depends on a variable that was never set. NVIDIA's compiler does
/// not, and gives zero for one that it keeps in registers. Real kernels rely on both.
namespace clutch {

/// Makes a `local` variable that nothing sets give whatever its memory holds.
void keep_unset_local_variables(llvm::Module& module);

/// Starts each scalar or vector variable at zero. Arrays and structures are filled with a
/// placeholder byte. A variable that is declared in a loop starts only once, as in other compilers.
/// No variable has been promoted to a register yet.
void fill_unset_variables(llvm::Module& module);

/// In place of that, starts every byte of every variable at zero, whatever it costs.
void zero_private_memory(llvm::Module& module);

/// After optimisation, makes the placeholder zero in registers, and removes the fills of variables
/// that stayed in memory, if they have more than `largest_fill` bytes.
void settle_unset_variables(llvm::Module& module, std::uint64_t largest_fill);

}  // namespace clutch
