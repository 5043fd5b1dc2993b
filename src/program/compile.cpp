#include "program/compile.h"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <optional>
#include <sstream>

#include "base/align.h"
#include "base/host.h"
#include "base/log.h"
#include "base/settings.h"
#include "base/trace.h"
#include "program/build_cache.h"

namespace clutch {
namespace {

constexpr std::chrono::minutes compile_time_limit{10};
constexpr std::uint64_t source_size_limit = 256 * mebibyte;

/// The key covers the compiler's file as well as the library's build id, because the compiler can
/// be replaced separately.
std::string cache_key(std::string_view encoded_job) {
  struct stat compiler{};
  stat(compiler_path().c_str(), &compiler);
  return content_hash(format("{} {} {} {}.{}", content_hash(encoded_job), build_id(),
                             compiler.st_size, compiler.st_mtim.tv_sec, compiler.st_mtim.tv_nsec));
}

bool wants_lines(const CompileJob& job) {
  std::istringstream words(job.options);
  const std::istream_iterator<std::string> end;
  return !job.source.empty() && std::find({words}, end, "-g") != end;
}

/// Stores the source in a file, and names that file in the job. Profilers and debuggers read the
/// source from the file that the line numbers name.
CompileJob with_source_file(CompileJob job, const BuildCache& cache) {
  job.source_name = cache.store_source(job.source).value_or(job.source_name);
  return job;
}

CompilerRun result_of(const CompileJob& job, Priority priority) {
  if (job.source.size() > source_size_limit) {
    return {.result = {.log = format("error: the source has {} bytes, and the limit is {}\n",
                                     job.source.size(), source_size_limit)}};
  }
  const BuildCache cache(settings().cache_dir);
  const std::string encoded_job =
      wants_lines(job) ? encode(with_source_file(job, cache)) : encode(job);
  const std::string key = cache_key(encoded_job);
  if (std::optional<CompileResult> cached = cache.find(key)) {
    log(LogLevel::info, "build {} for {}: found in the cache", key, job.target.processor);
    return {.result = std::move(*cached)};
  }

  const TracedScope traced("build", "compile");
  const std::uint64_t start = host_nanoseconds();
  CompilerRun run = run_compiler(compiler_path(), encoded_job, compile_time_limit, priority);
  log(LogLevel::info, "build {} for {}: the compiler ran for {} ms", key, job.target.processor,
      (host_nanoseconds() - start) / 1'000'000);
  if (run.result.status == CompileResult::Status::success) cache.store(key, run.result);
  return run;
}

}  // namespace

Compilation compile(const CompileJob& job, Priority priority) {
  auto [result, process] = result_of(job, priority);
  Compilation compilation{.status = result.status,
                          .log = std::move(result.log),
                          .included_files = std::move(result.included_files),
                          .compiler = std::move(process)};
  if (result.status == CompileResult::Status::success) {
    compilation.binary = std::make_shared<Binary>(std::move(result.binary), Origin::compiler);
  }
  return compilation;
}

}  // namespace clutch
