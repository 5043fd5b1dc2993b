#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "abi/executable.h"
#include "abi/launch_facts.h"
#include "compiler/options.h"

namespace llvm {
class Function;
class IRBuilderBase;
class Module;
class TargetMachine;
class Value;
}  // namespace llvm

namespace clutch {

struct LaunchValues;

/// What differs between the families of targets. One serves one job, and make_executable() calls
/// its steps in the order in which they stand here.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Clang's triple, processor and macros.
  virtual std::vector<std::string> front_end_arguments() const = 0;

  /// Whether Clang defines this macro differently, or not at all, for some of the family's
  /// processors.
  virtual bool is_processor_macro(std::string_view /*name*/) const { return false; }

  /// The triple of the bitcode that the front end makes.
  virtual std::string_view bitcode_triple() const = 0;

  /// Where builtins are looked for, first to last.
  virtual std::vector<std::string_view> builtin_archives() const = 0;

  /// The work-items in a full sub-group.
  virtual unsigned simd_width() const = 0;

  virtual llvm::TargetMachine& machine() const = 0;

  /// Fits a program that has its builtins to the target.
  virtual void adapt(llvm::Module& module, const Options& options) const = 0;

  /// Fits the helpers that were not inlined into their kernels to the target.
  virtual void adapt_helpers(llvm::Module& /*module*/) const {}

  /// Replaces `kernel` by the function that the runtime launches, and completes `info`. No other
  /// function calls a primitive or names a local variable.
  virtual void make_entry(llvm::Function& kernel, KernelInfo& info, Variant variant) const = 0;

  /// The optimiser's first stage: it inlines, and simplifies. It runs again once facts are known.
  virtual void simplify(llvm::Module& module, const Options& options) const = 0;

  /// Makes every choice that could change a result. No later step has any.
  virtual void settle(llvm::Module& module, const Options& options) const = 0;

  /// Only a specialised build takes these two steps, for its one kernel.
  virtual LaunchValues find_launch_values(llvm::Function& entry, const KernelInfo& info) const = 0;
  virtual void limit_groups(llvm::Function& /*entry*/, const LaunchFacts& /*facts*/) const {}

  /// The optimiser's second stage: it unrolls and vectorises.
  virtual void optimize(llvm::Module& module, const Options& options) const = 0;

  /// Readies a specialised build for interleave(): the entry point takes its group's id and its
  /// local memory from the number of its copy. Returns false, and changes nothing, if it cannot.
  virtual bool assign_groups(llvm::Function& /*entry*/, const LaunchFacts& /*facts*/,
                             KernelInfo& /*info*/) const {
    return false;
  }

  /// Builds a 32-bit zero that no later step can know.
  virtual llvm::Value* hidden_zero(llvm::IRBuilderBase& builder) const = 0;

  /// Returns Executable::code.
  virtual std::string emit(llvm::Module& module, const Options& options) const = 0;
};

/// These reject a processor that they do not know.
std::unique_ptr<Backend> make_cpu_backend();
std::unique_ptr<Backend> make_nvptx_backend(const Target& target);
std::unique_ptr<Backend> make_amdgcn_backend(const Target& target);

}  // namespace clutch
