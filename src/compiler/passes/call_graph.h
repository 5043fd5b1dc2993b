#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace clutch {

/// Functions with this prefix that no archive defines are filled in by the compiler.
/// builtins/primitives.h declares them.
constexpr llvm::StringLiteral primitive_prefix = "__clutch_";

/// A kernel only calls its body, which is named so. Other functions call that body too.
constexpr llvm::StringLiteral kernel_body_prefix = "__clang_ocl_kern_imp_";

/// Marks each function that came from SPIR-V. Stored binaries have it.
constexpr llvm::StringLiteral spirv_attribute = "clutch-spirv";

bool is_kernel(const llvm::Function& function);

/// The functions that use a chosen global, themselves or through what they call.
llvm::SetVector<llvm::Function*> functions_reaching(
    llvm::Module& module, llvm::function_ref<bool(const llvm::GlobalValue&)> chosen);

/// Makes each call to a kernel, which only an import of SPIR-V can be, call its body.
void call_kernel_bodies(llvm::Module& module);

/// Replaces each call to the function `name`, if there is one, by a constant integer.
void fold_calls(llvm::Module& module, llvm::StringRef name, std::uint64_t result);

/// The calls that `caller` makes to the function `name`.
llvm::SmallVector<llvm::CallInst*> calls_to(llvm::Function& caller, llvm::StringRef name);

}  // namespace clutch
