// Stands where a staged libclutch.so looks for clutch-cc. It answers as the real compiler does, and
// on the way files each GPU program's CPU build for the stand-ins to run, sends PTX through ptxas,
// and checks that an AMD program also builds for the processors that no stand-in has.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <vector>

#include "base/descriptor.h"
#include "base/format.h"
#include "program/build_cache.h"
#include "program/compiler_process.h"
#include "standin/filing.h"

namespace clutch::standin {
namespace {

namespace fs = std::filesystem;

bool succeeded(const CompileResult& result) {
  return result.status == CompileResult::Status::success;
}

/// Every stand-in needs the same CPU builds, and the builds with sanitizers repeat the plain
/// build's jobs with its compiler. So the results are kept beside that compiler.
CompileResult compile(const CompileJob& job) {
  const fs::path compiler = fs::canonical(STANDIN_REAL_COMPILER);
  const BuildCache cache(compiler.parent_path() / "../standin/compiled");
  const std::string encoded = encode(job);
  const std::string key = content_hash(
      format("{} {}", fs::last_write_time(compiler).time_since_epoch().count(), encoded));
  if (std::optional<CompileResult> known = cache.find(key)) return std::move(*known);
  CompileResult result = run_compiler(compiler, encoded, std::chrono::minutes(5)).result;
  if (succeeded(result)) cache.store(key, result);
  return result;
}

/// Other tests may be reading the same name, so it appears whole or not at all.
void file(const fs::path& path, std::string_view bytes) {
  const fs::path draft = format("{}.{}", path.string(), getpid());
  fs::create_directories(path.parent_path());
  std::ofstream(draft, std::ios::binary) << bytes;
  fs::rename(draft, path);
}

/// Does `job` again for another target. The result is filed under the bitcode of the original, so
/// that a later link can take the twins of its inputs.
CompileResult compile_twin(CompileJob job, const Target& target, const ProgramBinary& original) {
  job.target = target;
  for (std::string& input : job.inputs) {
    const std::string bitcode = decode_program_binary(input).bitcode;
    input = read_whole(filed_path(bitcode, target.processor + "-twin")).value_or(input);
  }
  CompileResult twin = compile(job);
  if (succeeded(twin)) file(filed_path(original.bitcode, target.processor + "-twin"), twin.binary);
  return twin;
}

/// The stand-ins' processors, and those that each vouches for.
std::vector<std::string> related_processors(const Target& target) {
  if (target.processor == "gfx942") return {"gfx90a"};
  if (target.processor == "gfx1030") return {"gfx1100", "gfx1201"};
  return {};
}

void assemble([[maybe_unused]] const Executable& ptx) {
#ifdef STANDIN_PTXAS
  const std::string stem = filed_path(ptx.code, std::to_string(getpid()));
  file(stem + ".ptx", ptx.code);
  setenv("PTXAS", STANDIN_PTXAS, 1);
  // CUDA 13 makes no code for older cards, but still holds their PTX to what they can do.
  setenv("ARCH", std::max<std::string>(ptx.target.processor, "sm_75").c_str(), 1);
  setenv("STEM", stem.c_str(), 1);
  // NOLINTNEXTLINE(bugprone-command-processor): the command is constant.
  if (std::system(R"("$PTXAS" -arch "$ARCH" -o /dev/null "$STEM.ptx" >"$STEM" 2>&1)") != 0) {
    fs::rename(stem, filed_path(ptx.code, rejection));
  }
  fs::remove(stem);
  fs::remove(stem + ".ptx");
#endif
}

/// A specialised kernel means what its base does, so the stand-ins run the base's CPU build.
CompileResult twin_of_base(const CompileJob& job) {
  const std::optional<Executable> base = decode_program_binary(job.inputs.front()).native;
  const auto twin = base ? read_whole(filed_path(base->code, cpu_build)) : std::nullopt;
  if (!twin) return {};
  return {.status = CompileResult::Status::success, .binary = *twin};
}

CompileResult answer(CompileJob job) {
  // The stand-in for CUDA knows code by its PTX.
  job.assembles = false;
  CompileResult result = compile(job);
  if (!succeeded(result) || job.target.family == TargetFamily::cpu) return result;

  const ProgramBinary binary = decode_program_binary(result.binary, Origin::compiler);
  const bool specializes = job.action == CompileJob::Action::specialize;
  for (const std::string& processor : related_processors(specializes ? Target{} : job.target)) {
    const CompileResult twin = compile_twin(job, {job.target.family, processor}, binary);
    if (!succeeded(twin)) return {.log = format("for {}:\n{}", processor, twin.log)};
  }
  // A program with the GPU's own assembly has no CPU build. It loads, and only a launch fails.
  const CompileResult cpu = specializes ? twin_of_base(job) : compile_twin(job, Target{}, binary);
  if (!binary.native) return result;

  file(filed_path(binary.native->code, gpu_build), result.binary);
  if (succeeded(cpu)) file(filed_path(binary.native->code, cpu_build), cpu.binary);
  if (job.target.family == TargetFamily::nvptx) assemble(*binary.native);
  return result;
}

}  // namespace
}  // namespace clutch::standin

int main() try {
  std::ios::sync_with_stdio(false);
  const std::string job(std::istreambuf_iterator<char>(std::cin), {});
  clutch::Descriptor(clutch::result_descriptor)
      .write(encode(clutch::standin::answer(clutch::decode_compile_job(job))));
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
