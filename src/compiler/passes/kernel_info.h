#pragma once

#include "abi/executable.h"

namespace llvm {
class Function;
}

namespace clutch {

/// Reads what the front end recorded about a kernel, and lays out its parameter block. Rejects a
/// kernel that cannot be launched.
KernelInfo describe_kernel(const llvm::Function& kernel);

/// An argument's alignment in the parameter block. It follows from the size alone, which every
/// target agrees on, and stops at 16, the most that the GPUs give their parameters.
std::uint32_t parameter_alignment(std::uint32_t size);

/// Sets `arguments_in_memory` for a GPU whose launches pass at most `largest_block` bytes.
void place_arguments(KernelInfo& info, std::uint32_t largest_block);

}  // namespace clutch
