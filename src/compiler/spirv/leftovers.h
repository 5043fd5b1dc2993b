#pragma once

namespace llvm {
class Module;
}

namespace clutch {

/// Translates what OpenCL C cannot say, and Khronos's translator therefore leaves in SPIR-V's
/// terms: extended products, dot products whose result is not 32 bits, and a kernel's count of
/// sub-groups.
void translate_leftovers(llvm::Module& module);

}  // namespace clutch
