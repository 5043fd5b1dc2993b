#pragma once

#include <memory>
#include <string>

#include "abi/compile_job.h"
#include "program/compiler_process.h"

namespace clutch {

/// A program binary, both as the bytes that the application stores and in decoded form. It never
/// changes, so programs and devices share it.
struct Binary {
  /// Throws CL_INVALID_BINARY.
  Binary(std::string encoded, Origin origin)
      : bytes(std::move(encoded)), contents(decode_program_binary(bytes, origin)) {}
  /// For bytes that are not in Clutch's format.
  Binary(std::string given, ProgramBinary meaning)
      : bytes(std::move(given)), contents(std::move(meaning)) {}

  std::string bytes;
  ProgramBinary contents;
};

struct Compilation {
  CompileResult::Status status = CompileResult::Status::failure;
  std::string log;
  /// Null unless the compilation succeeded.
  std::shared_ptr<const Binary> binary;
  std::vector<IncludedFile> included_files;
  /// See CompilerRun::process. It lets the compiler exit while the driver loads the binary.
  std::shared_ptr<const void> compiler;
};

/// Answers from the disk cache, or else runs the compiler. Any thread may call it.
Compilation compile(const CompileJob& job, Priority priority = Priority::normal);

}  // namespace clutch
