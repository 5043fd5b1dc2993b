#pragma once

#include "abi/compile_job.h"
#include "support/process.h"

/// Runs clutch-cc for the tests, as the library does.
namespace clutch::test {

/// "cpu", "sm_90" or "gfx942".
Target target_named(const std::string& processor);

/// One processor of each family in this build.
std::vector<std::string> each_family();

/// Runs a shell command in `folder`.
Outcome run_command(const std::string& command, const std::filesystem::path& folder);

/// Runs clutch-cc with these shell words.
Outcome run_compiler(const std::string& arguments, const std::filesystem::path& folder);

/// The PTX must pass ptxas, where that is installed and knows the processor.
/// Returns the machine code's file, or nothing if ptxas did not run.
std::string check_with_ptxas(const Executable& executable);

/// Any PTX in the result must pass ptxas, where that is installed and knows the processor.
CompileResult run_job(const CompileJob& job, const std::filesystem::path& folder = ".");

CompileJob build_job(const std::string& processor, const std::string& source,
                     const std::string& options = "");

/// The job must succeed with an empty log.
Executable executable_of(const CompileJob& job);

/// Runs a job that must succeed, and returns one that specialises its kernel `k`.
CompileJob specializing_job(const CompileJob& base, const LaunchFacts& facts);

/// The job must fail. Returns its log.
std::string failure_of(const CompileJob& job);

/// How often `part` occurs in `text`.
std::size_t count(std::string_view text, std::string_view part);

/// The code without the loop in which each kernel waits for the one before it.
std::string without_waits(std::string ptx);

}  // namespace clutch::test
