#pragma once

namespace llvm {
class Module;
}

namespace clutch {

/// Computes the address of `table[byte of a word]` in local memory with one dp4a, where NVPTX would
/// extract, scale and add. Ciphers and checksums wait on that address in every round. It hides the
/// pointer's origin, so it comes after the optimiser.
void index_with_dot_products(llvm::Module& module);

}  // namespace clutch
