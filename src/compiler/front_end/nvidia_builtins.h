#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

#include <vector>

namespace clang {
class ASTContext;
class FunctionDecl;
}  // namespace clang

namespace clutch {

using Overloads = std::vector<clang::FunctionDecl*>;

/// Where the builtins of OpenCL C come from. Each function gives the overloads of a name.
struct StandardBuiltins {
  /// In the version of the language that is being read.
  llvm::function_ref<const Overloads&(llvm::StringRef)> current;
  /// In OpenCL C 2.0.
  llvm::function_ref<const Overloads&(llvm::StringRef)> newer;
};

/// The overloads of `name` that NVIDIA's compiler has and OpenCL C lacks. Most are standard
/// functions of another name, and builtins/common/nvidia_overloads.cl defines the rest.
Overloads nvidia_overloads(llvm::StringRef name, const StandardBuiltins& standard,
                           clang::ASTContext& context);

}  // namespace clutch
