#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace clutch {

/// When a kernel gets a build of its own for the image formats and samplers that it is given.
enum class Specializing : std::uint8_t { when_worthwhile, always, never };

/// Whose name and vendor the platform reports. `vendor` means the vendor of the first GPU.
enum class PlatformIdentity : std::uint8_t { clutch, vendor, nvidia, amd };

/// A size, or a share of a device's memory.
struct MemoryLimit {
  std::uint64_t bytes = UINT64_MAX;
  std::uint32_t millionths = 1'000'000;

  /// What the limit leaves of a device that has this much memory.
  std::uint64_t applied_to(std::uint64_t memory_size) const;
};

/// An environment variable whose value is not understood.
struct BadSetting {
  /// One line, with the variable's name and its value.
  std::string what;
  /// A sentence that says what the variable takes.
  std::string cure;
};

/// The CLUTCH_* environment variables. A value that is not understood leaves the default in place.
struct Settings {
  /// CLUTCH_BACKENDS, in the order given: "cuda", "hip" and "cpu", each at most once. Nothing when
  /// the user has left the choice to Clutch.
  std::optional<std::vector<std::string>> backends;
  /// CLUTCH_CPU_DEVICES.
  std::optional<unsigned> cpu_devices;
  /// CLUTCH_CPU_MEMORY.
  bool cpu_memory_is_separate = false;
  /// CLUTCH_MEMORY_LIMIT, for each device.
  std::optional<MemoryLimit> memory_limit;
  /// CLUTCH_CACHE_DIR, else `clutch` in the user's cache folder. Empty if there is no home, or if
  /// the user has turned the cache off.
  std::string cache_dir;
  bool cache_is_off = false;
  /// CLUTCH_TRACE. Empty for none.
  std::string trace_file;
  /// CLUTCH_CAPTURE, empty for none; and CLUTCH_CAPTURE_LIMIT.
  std::string capture_dir;
  std::uint64_t capture_limit = std::uint64_t{2} << 30;
  /// CLUTCH_CHECK.
  bool is_checking = false;
  /// CLUTCH_IDENTITY.
  PlatformIdentity identity = PlatformIdentity::clutch;
  /// CLUTCH_SPECIALIZE.
  Specializing specializing = Specializing::when_worthwhile;
  /// The platform prints these when it starts, and `clutch doctor` fails on them.
  std::vector<BadSetting> bad;
};

/// This process's settings, read at the first call. Any thread may call it.
const Settings& settings();

/// `variable` gives the value of a variable, or null, as getenv does.
Settings read_settings(const std::function<const char*(const char* name)>& variable);

}  // namespace clutch
