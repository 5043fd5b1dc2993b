#pragma once

namespace llvm {
class Module;
}

namespace clutch {

/// Moves every `__constant` pointer and variable to global memory. NVIDIA's constant bank is small,
/// and belongs to the module, so launches on two queues could not each have their arguments there.
void move_constants_to_global(llvm::Module& module);

}  // namespace clutch
