#pragma once

#include "abi/compile_job.h"
#include "compiler/options.h"
#include "compiler/targets/backend.h"

namespace clutch {

/// Turns a whole program's bitcode into native code for the job's target, using `module` up.
Executable make_executable(llvm::Module& module, const Backend& backend, const CompileJob& job,
                           const Options& options);

/// The last steps of that, from an optimised module to Executable::code.
void finish_executable(llvm::Module& module, const Backend& backend, const Options& options,
                       Executable& executable);

}  // namespace clutch
