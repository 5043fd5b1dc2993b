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

/// What is not a kernel gets this before its name in the native code.
constexpr llvm::StringLiteral internal_prefix = "$";

/// A GPU's dynamic local memory, which the launch defines.
constexpr llvm::StringLiteral dynamic_local_name = "dynamic$local";

/// Marks each function that came from SPIR-V. Stored binaries have it.
constexpr llvm::StringLiteral spirv_attribute = "clutch-spirv";

bool is_kernel(const llvm::Function& function);

bool is_call_of(const llvm::Value* value, std::initializer_list<llvm::Intrinsic::ID> intrinsics);

/// Whether the instruction is what `barrier()` becomes on NVIDIA.
bool is_group_barrier(const llvm::Instruction& instruction);

/// The functions that use a chosen global, themselves or through what they call.
llvm::SetVector<llvm::Function*> functions_reaching(
    llvm::Module& module, llvm::function_ref<bool(const llvm::GlobalValue&)> chosen);

/// One function, or several that call each other.
struct CallGroup {
  llvm::SmallVector<llvm::Function*, 1> functions;
  bool is_recursive = false;
};

/// The functions that the module's kernels reach. Each group comes after the groups that it calls.
std::vector<CallGroup> callees_first(llvm::Module& module);

/// Makes each call to a kernel, which only an import of SPIR-V can be, call its body.
void call_kernel_bodies(llvm::Module& module);

/// Replaces each call to the function `name`, if there is one, by a constant integer.
void fold_calls(llvm::Module& module, llvm::StringRef name, std::uint64_t result);

/// Every call to `callee`.
llvm::SmallVector<llvm::CallInst*> calls_of(llvm::Function& callee);

/// Whether the user is an instruction of `function`.
bool is_in(const llvm::Function& function, const llvm::Use& use);

/// The calls that `caller` makes to the function `name`.
llvm::SmallVector<llvm::CallInst*> calls_to(llvm::Function& caller, llvm::StringRef name);

}  // namespace clutch
