#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "abi/compile_job.h"

namespace clutch {

/// The path of `bin/clutch-cc`, beside the folder that holds this library. Call this only from a
/// shared library.
const std::string& compiler_path();

/// A compiler in the background gets only the processor time that nothing else wants.
enum class Priority : bool { normal, background };

struct CompilerRun {
  CompileResult result;
  /// A compiler takes some milliseconds to exit after it has answered, and the caller may use that
  /// time. The last copy of this handle waits for the exit.
  std::shared_ptr<const void> process;
};

/// Runs `compiler --job` on an encoded CompileJob, and waits for its answer. If the compiler is
/// missing, crashes or exceeds the time limit, the result is a failure whose log says which. Any
/// thread may call this.
///
/// The child inherits no descriptor, signal mask or ignored signal, and leaves no file or zombie.
/// Other threads may fork, or close every descriptor, while it runs.
CompilerRun run_compiler(const std::string& compiler, std::string_view encoded_job,
                         std::chrono::milliseconds time_limit,
                         Priority priority = Priority::normal);

}  // namespace clutch
