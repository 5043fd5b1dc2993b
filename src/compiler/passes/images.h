#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>

#include "abi/compile_job.h"

namespace llvm {
class TargetMachine;
}

namespace clutch {

/// Drops the other kernels, if the job names one.
void keep_specialized_kernel(llvm::Module& module, const Specialization& specialization);

/// Sets KernelInfo::specializing_changes_bits. The module does not have its builtins yet.
void find_build_dependent_kernels(llvm::Module& module, llvm::MutableArrayRef<KernelInfo> kernels);

/// Sets what KernelInfo says of filters. The module has its builtins, and none is inlined yet.
void find_filtering_kernels(llvm::Module& module, llvm::MutableArrayRef<KernelInfo> kernels);

/// In a specialised kernel, has the builtins' image code inlined, where constant formats and
/// samplers will shrink it.
void settle_image_code(llvm::Module& module, const Specialization& specialization);

/// The functions that use an image, themselves or through what they call.
llvm::SetVector<llvm::Function*> functions_using_images(llvm::Module& module);

/// Makes the functions that were not inlined look images up in a table that their kernel fills.
void look_up_images_in_helpers(llvm::Module& module);

/// Clang passes images and samplers as pointers. This replaces each kernel by one that takes them
/// as abi/image_descriptor.h says, and answers its questions about them.
void lower_image_arguments(llvm::Module& module, llvm::TargetMachine& machine,
                           llvm::MutableArrayRef<KernelInfo> kernels,
                           const Specialization& specialization);

}  // namespace clutch
