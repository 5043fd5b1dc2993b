#pragma once

#include "abi/compile_job.h"

namespace clutch {

/// Does a job. Whatever is wrong with it is told in the result's status and log. It sets LLVM's
/// global options, so a process does one job.
CompileResult compile(const CompileJob& job);

}  // namespace clutch
