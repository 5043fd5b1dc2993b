#pragma once

#include <string>

namespace llvm {
class Module;
}

namespace clutch {

/// Makes each of the module's kernels wait, before it touches memory or branches, until the kernel
/// before it on the stream has ended and its results are visible. The GPU may then start the kernel
/// while it is still finishing that one, which CUDA calls a programmatic dependent launch. It needs
/// sm_90.
///
/// The wait goes into the text, because LLVM may move a load of read-only memory above any call.
void await_previous_kernel(std::string& ptx, const llvm::Module& module);

}  // namespace clutch
