#include "compiler/runner.h"

#include "base/format.h"
#include "support/catch.h"
#include "support/features.h"

namespace clutch::test {

std::string check_with_ptxas(const Executable& executable) {
  if (skips_without("ptxas", !std::string_view(PTXAS).empty())) return {};
  // Each release of ptxas drops old processors, but takes their PTX for a newer one.
  constexpr std::string_view directive = ".target sm_";
  const std::string target = executable.code.substr(executable.code.find(directive), 20);
  const int processor = std::max(std::stoi(target.substr(directive.size())), 80);
  const TemporaryFolder folder;
  static const std::string help = run_command(format("'{}' --help", PTXAS), folder.path()).output;
  const bool is_known = help.find(format("'sm_{}'", processor)) != std::string::npos;
  if (processor > 90 && skips_without("newest-ptxas", is_known)) return {};
  write_file(folder.path() / "k.ptx", executable.code);
  const Outcome outcome =
      run_command(format("'{}' -arch sm_{} -o k.cubin k.ptx", PTXAS, processor), folder.path());
  INFO(outcome.errors);
  REQUIRE(outcome.passed);
  return read_file(folder.path() / "k.cubin");
}

Target target_named(const std::string& processor) {
  if (processor.starts_with("sm_")) return {TargetFamily::nvptx, processor};
  return {processor == "cpu" ? TargetFamily::cpu : TargetFamily::amdgcn, processor};
}

std::vector<std::string> each_family() {
#ifdef CLUTCH_HIP
  return {"cpu", "sm_90", "gfx942"};
#else
  return {"cpu", "sm_90"};
#endif
}

Outcome run_command(const std::string& command, const std::filesystem::path& folder) {
  const TemporaryFolder streams;
  const std::string line = format("cd '{0}' && {1} >'{2}/output' 2>'{2}/errors'", folder.string(),
                                  command, streams.path().string());
  // NOLINTNEXTLINE(bugprone-command-processor): the tests write every word of the command.
  const bool passed = std::system(line.c_str()) == 0;
  return {passed, read_file(streams.path() / "output"), read_file(streams.path() / "errors")};
}

Outcome run_compiler(const std::string& arguments, const std::filesystem::path& folder) {
  return run_command(format("'{}' {}", COMPILER, arguments), folder);
}

CompileResult run_job(const CompileJob& job, const std::filesystem::path& folder) {
  const TemporaryFolder input;
  write_file(input.path() / "job", encode(job));
  const Outcome outcome = run_compiler(
      format("--job <'{0}/job' {1}>'{0}/result'", input.path().string(), result_descriptor),
      folder);
  INFO(outcome.errors);
  REQUIRE(outcome.passed);
  CHECK(outcome.errors.empty());

  CompileResult result = decode_compile_result(read_file(input.path() / "result"));
  if (job.target.family == TargetFamily::nvptx && !result.binary.empty()) {
    const auto native = decode_program_binary(result.binary, Origin::compiler).native;
    if (native) check_with_ptxas(*native);
  }
  return result;
}

CompileJob build_job(const std::string& processor, const std::string& source,
                     const std::string& options) {
  return {.target = target_named(processor), .options = options, .source = source};
}

Executable executable_of(const CompileJob& job) {
  const CompileResult result = run_job(job);
  INFO(job.target.processor);
  REQUIRE(result.log == "");  // NOLINT(readability-container-size-empty): this shows the log.
  REQUIRE(result.status == CompileResult::Status::success);
  return decode_program_binary(result.binary, Origin::compiler).native.value_or(Executable{});
}

CompileJob specializing_job(const CompileJob& base, const LaunchFacts& facts) {
  const CompileResult result = run_job(base);
  INFO(result.log);
  REQUIRE(result.status == CompileResult::Status::success);
  return {.action = CompileJob::Action::specialize,
          .target = base.target,
          .inputs = {result.binary},
          .specialization = {.kernel = "k", .facts = facts}};
}

std::string failure_of(const CompileJob& job) {
  const CompileResult result = run_job(job);
  REQUIRE(result.status == CompileResult::Status::failure);
  return result.log;
}

std::string without_waits(std::string ptx) {
  for (std::size_t at = 0; (at = ptx.find("griddepcontrol")) != std::string::npos;) {
    const std::size_t start = ptx.rfind('{', at);
    ptx.erase(start, ptx.find('}', at) + 1 - start);
  }
  return ptx;
}

std::size_t count(std::string_view text, std::string_view part) {
  std::size_t found = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) {
    ++found;
  }
  return found;
}

}  // namespace clutch::test
