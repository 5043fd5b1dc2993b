#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clutch {

/// When a kernel gets a build of its own for the image formats and samplers that it is given.
enum class Specializing : std::uint8_t { when_worthwhile, always, never };

/// The CLUTCH_* environment variables, read once. A value that makes no sense is logged, and the
/// default stands.
struct Settings {
  /// CLUTCH_BACKENDS, in the order given. Empty when the user has left the choice to Clutch.
  std::vector<std::string> backends;
  /// CLUTCH_CPU_DEVICES.
  std::optional<unsigned> cpu_devices;
  /// CLUTCH_MEMORY_LIMIT, in bytes per device.
  std::optional<std::uint64_t> memory_limit;
  /// CLUTCH_CACHE_DIR, else `clutch` in the user's cache folder. Empty if there is no home.
  std::string cache_dir;
  /// CLUTCH_TRACE. Empty for none.
  std::string trace_file;
  /// CLUTCH_IDENTITY=vendor.
  bool vendor_identity = false;
  /// CLUTCH_SPECIALIZE.
  Specializing specializing = Specializing::when_worthwhile;
};

const Settings& settings();

/// Reads a size such as "4G", "1.5GiB" or "512 mb". The units are powers of 1024.
std::optional<std::uint64_t> parse_size(std::string_view text);

}  // namespace clutch
