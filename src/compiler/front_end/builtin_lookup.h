#pragma once

#include <clang/Sema/ExternalSemaSource.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringMap.h>

#include <map>

#include "compiler/front_end/nvidia_builtins.h"

namespace clang {
class CompilerInstance;
class IdentifierInfo;
}  // namespace clang

namespace clutch {

/// Tells Clang which functions a builtin's name stands for: OpenCL C's, NVIDIA's and the program's
/// own. By itself, Clang declares a builtin only where the program has no function of that name.
///
/// Clang asks this class only about names that are not in scope. So `see` takes the program's
/// functions out of scope if they have a builtin's name, and lookups return them with the builtins.
class BuiltinLookup final : public clang::ExternalSemaSource {
 public:
  /// `compiler` must have its Sema, and must outlive every call. `version` is the version of
  /// OpenCL C that the program is written in, which decides the names that it is free to use.
  BuiltinLookup(clang::CompilerInstance& compiler, std::uint32_t version);

  /// Call this for each identifier, before the parser gets it.
  void see(const clang::IdentifierInfo& name);

  bool LookupUnqualified(clang::LookupResult& result, clang::Scope* scope) override;

  /// Whether a lookup has returned a function that Clang would not have found by itself.
  bool has_added_overloads() const { return has_added_overloads_; }

 private:
  struct Name {
    Overloads builtins;
    bool has_nvidia_overloads = false;
    /// The first declaration of each of the program's own functions.
    llvm::SmallSetVector<clang::FunctionDecl*, 1> own;
  };

  Name& entry(llvm::StringRef name);
  const Overloads& standard_overloads(llvm::StringRef name, std::uint32_t version);
  bool belongs_to_program(llvm::StringRef name, const Name& functions);

  clang::CompilerInstance& compiler_;
  std::uint32_t version_;
  llvm::StringMap<Name> names_;
  std::map<std::uint32_t, llvm::StringMap<Overloads>> standard_by_version_;
  bool has_added_overloads_ = false;
};

}  // namespace clutch
