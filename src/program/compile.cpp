#include "program/compile.h"

#include <sys/stat.h>

#include <chrono>
#include <optional>

#include "base/align.h"
#include "base/log.h"
#include "base/settings.h"
#include "base/threads.h"
#include "program/build_cache.h"
#include "program/compiler_process.h"

namespace clutch {
namespace {

constexpr std::chrono::minutes compile_time_limit{10};
constexpr std::uint64_t cache_size_limit = gibibyte;

/// The compiler's file counts as well as our build id, because it can be replaced on its own.
std::string cache_key(std::string_view encoded_job) {
  struct stat compiler{};
  stat(compiler_path().c_str(), &compiler);
  return content_hash(format("{} {} {} {}.{}", content_hash(encoded_job), build_id(),
                             compiler.st_size, compiler.st_mtim.tv_sec, compiler.st_mtim.tv_nsec));
}

CompileResult result_of(const CompileJob& job) {
  const std::string encoded_job = encode(job);
  const std::string key = cache_key(encoded_job);
  const BuildCache cache(settings().cache_dir, cache_size_limit);
  if (std::optional<CompileResult> cached = cache.find(key)) {
    log(LogLevel::info, "build {} for {}: found in the cache", key, job.target.processor);
    return std::move(*cached);
  }

  const std::uint64_t start = host_nanoseconds();
  CompileResult result = run_compiler(compiler_path(), encoded_job, compile_time_limit);
  log(LogLevel::info, "build {} for {}: the compiler ran for {} ms", key, job.target.processor,
      (host_nanoseconds() - start) / 1'000'000);
  if (result.status == CompileResult::Status::success) cache.store(key, result);
  return result;
}

}  // namespace

Compilation compile(const CompileJob& job) {
  CompileResult result = result_of(job);
  Compilation compilation{.status = result.status, .log = std::move(result.log)};
  if (result.status == CompileResult::Status::success) {
    compilation.binary = std::make_shared<Binary>(std::move(result.binary), Origin::compiler);
  }
  return compilation;
}

}  // namespace clutch
