#pragma once

#include <llvm/IR/Module.h>

#include "abi/executable.h"
#include "abi/launch_facts.h"
#include "base/align.h"

/// What NVIDIA's and AMD's kernels have in common.
namespace clutch {

/// NVIDIA's limit. Past it, a kernel's variables go in dynamic local memory.
constexpr std::uint64_t max_static_local_size = 48 * kibibyte;

/// Replaces `kernel` by a function whose parameters are those of the parameter block, and returns
/// it. Parameters in memory are passed with the attribute `by_memory`, in `parameter_space`.
llvm::Function& make_gpu_entry(llvm::Function& kernel, KernelInfo& info, Variant variant,
                               llvm::Attribute::AttrKind by_memory, unsigned parameter_space);

/// Whether every launch has the kernel's required local size: none is of a partial group.
bool has_fixed_group_size(const KernelInfo& info, Variant variant);

/// The most work-items in a group of these launches, or zero if that is not known.
std::uint32_t largest_group(const LaunchFacts& facts);

/// Clang gives atomics the whole system's scope, which is slower and which no OpenCL program can
/// observe without shared virtual memory. This narrows it to the scope that LLVM names `device`.
void narrow_atomics(llvm::Module& module, llvm::StringRef device);

}  // namespace clutch
