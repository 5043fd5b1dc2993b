#pragma once

#include <llvm/IR/Module.h>

#include <memory>
#include <string>
#include <vector>

#include "abi/compile_job.h"
#include "compiler/disk_snapshot.h"
#include "compiler/options.h"
#include "compiler/targets/backend.h"

namespace clutch {

/// A way to understand a source.
enum class Dialect : std::uint8_t {
  /// The version of OpenCL C that the options name, with NVIDIA's further builtins.
  extended,
  /// `extended`, and all that OpenCL C 3.0 adds. `__OPENCL_C_VERSION__` and the rule of uniform
  /// work-groups stay those of the named version.
  newest,
  /// The named version alone. A program's own function hides every builtin of the same name.
  standard,
};

/// What all readings of one source share. It refers to the caller's objects.
struct ReadingContext {
  const CompileJob& job;
  const Options& options;
  const Backend& backend;
  llvm::LLVMContext& llvm;
  llvm::IntrusiveRefCntPtr<DiskSnapshot> disk;
};

/// An offset in the source, and then one in each nested file that is included from there. Places
/// compare in the order in which they are read. An empty one lies before the source.
using Place = std::vector<std::size_t>;

/// The outcome of one run of Clang.
struct Reading {
  /// Null if there were errors.
  std::unique_ptr<llvm::Module> module;
  std::string log;
  unsigned errors = 0;
  Place first_error;
  /// Whether a name had other overloads than it has in Dialect::standard.
  bool has_extra_overloads = false;
  bool processor_specific = false;
};

/// Runs Clang on `source`, which is the job's source as clean_text() returns it.
Reading read_as(Dialect dialect, std::string_view source, const ReadingContext& context);

}  // namespace clutch
