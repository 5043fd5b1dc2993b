#pragma once

#include <memory>

#include "abi/compile_job.h"
#include "compiler/options.h"
#include "compiler/targets/backend.h"

namespace llvm {
class LLVMContext;
}

namespace clutch {

/// Runs Clang on the job's source, without optimising, in each Dialect that the options allow until
/// one has no errors. Adds that one's diagnostics, and every path that was tried, to `result`, and
/// tells `binary` whether the code is specific to the processor. Returns null if all had errors.
std::unique_ptr<llvm::Module> run_front_end(const CompileJob& job, const Options& options,
                                            const Backend& backend, llvm::LLVMContext& context,
                                            ProgramBinary& binary, CompileResult& result);

}  // namespace clutch
