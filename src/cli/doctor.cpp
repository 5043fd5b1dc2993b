#include "cli/doctor.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <nlohmann/json.hpp>
#include <random>

#include "base/format.h"
#include "base/settings.h"
#include "cli/installation.h"
#include "program/build_cache.h"
#include "program/compiler_process.h"

namespace clutch::cli {
namespace {

using enum Finding::Status;

Finding check_compiler() {
  const std::string compiler = prefix() / "bin/clutch-cc";
  const CompileResult result =
      run_compiler(compiler, encode(CompileJob{.source = "kernel void k() {}"}),
                   std::chrono::minutes(1))
          .result;
  if (result.status == CompileResult::Status::success) {
    return {"compiler", ok, compiler};
  }
  return {"compiler", trouble, result.log.substr(0, result.log.find('\n')),
          "Install Clutch again, and keep its bin and lib folders together."};
}

Finding check_cache() {
  if (settings().cache_is_off) return {"cache", note, "CLUTCH_CACHE_DIR turns it off"};
  const BuildCache cache(settings().cache_dir);
  const std::string key = content_hash(std::to_string(std::random_device()()));
  cache.store(key, {});
  if (cache.remove(key)) return {"cache", ok, settings().cache_dir};
  return {
      "cache", trouble,
      format("\"{}\" cannot be written, so every build runs the compiler", settings().cache_dir),
      "Set CLUTCH_CACHE_DIR to a folder that this user can write."};
}

Finding check_sycl() {
  const char* allowed = std::getenv(sycl_allowlist);
  if (allowed == nullptr) {
    return {"SYCL", note,
            format("{} is not set, so conda-forge's build of Intel's SYCL runtime shows only "
                   "Intel's devices",
                   sycl_allowlist),
            format("Use `clutch run -- COMMAND`, or `export {}=`.", sycl_allowlist)};
  }
  if (*allowed == '\0')
    return {"SYCL", ok, format("{} is empty, and hides no device", sycl_allowlist)};
  return {"SYCL", note,
          format("SYCL programs see only the devices that match {}={}, under `clutch run` too",
                 sycl_allowlist, shell_word(allowed)),
          format("To show every device: `export {}=`.", sycl_allowlist)};
}

bool wants_gpu() {
  const auto& backends = settings().backends;
  return !backends || *backends != std::vector<std::string>{"cpu"};
}

const char* name_of(Finding::Status status) {
  return std::array{"ok", "note", "trouble"}[static_cast<std::size_t>(status)];
}

}  // namespace

int doctor(bool as_json) {
  Findings findings;
  for (const auto& [what, cure] : settings().bad)
    findings.push_back({"settings", trouble, what, cure});
  findings.insert(findings.end(), {check_compiler(), check_cache()});
  const std::vector<std::string> gpus = check_devices(findings);
  if (gpus.empty() && wants_gpu()) findings.push_back(diagnose_gpu_driver());
  check_loader(findings, gpus);
  findings.push_back(check_sycl());
  const bool healthy = std::ranges::count(findings, trouble, &Finding::status) == 0;

  nlohmann::ordered_json report{{"healthy", healthy}};
  for (const auto& [check, status, what, cure] : findings) {
    report["findings"].push_back(
        {{"check", check}, {"status", name_of(status)}, {"what", what}, {"cure", cure}});
    if (as_json) continue;
    std::cout << format("{:8}{:14}{}\n", name_of(status), check, what);
    if (!cure.empty()) std::cout << format("{:22}{}\n", "", cure);
  }
  if (as_json)
    std::cout << report.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
  return healthy ? 0 : 1;
}

}  // namespace clutch::cli
