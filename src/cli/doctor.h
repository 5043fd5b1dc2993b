#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// The checks of `clutch doctor`.
namespace clutch::cli {

struct Finding {
  enum class Status : std::uint8_t { ok, note, trouble };

  std::string check;
  Status status;
  std::string what;
  /// Every trouble has one.
  std::string cure = {};
};

using Findings = std::vector<Finding>;

/// Why there is no GPU, if there is none: gpu_checks.cpp.
Finding diagnose_gpu_driver();
/// Lists the library's devices and runs a kernel on each: device_checks.cpp. Returns the GPUs'
/// names.
std::vector<std::string> check_devices(Findings& findings);
/// What a program finds through the loader: loader_checks.cpp.
void check_loader(Findings& findings, const std::vector<std::string>& gpus);

/// Prints the findings, and returns the exit status.
int doctor(bool as_json);

}  // namespace clutch::cli
