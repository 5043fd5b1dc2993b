#pragma once

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace clutch {

/// Moves every `__constant` pointer and variable to global memory. NVIDIA's constant bank is small,
/// and belongs to the module, so launches on two queues could not each have their arguments there.
void move_constants_to_global(llvm::Module& module);

/// Moves back each table that is only loaded from, by whole warps at one address. The bank is
/// fastest for those, and serves any other load one address at a time.
void move_uniform_tables_to_constant(llvm::Module& module, const llvm::TargetMachine& machine);

}  // namespace clutch
