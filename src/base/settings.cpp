#include "base/settings.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "base/align.h"
#include "base/floating_point.h"
#include "base/log.h"
#include "base/setting_text.h"

namespace clutch {
namespace {

constexpr unsigned max_cpu_devices = 64;
constexpr std::uint32_t million = 1'000'000;

// Each read_ function is called only for a text that does not ask for the default. It returns false
// if the text is not understood.

std::vector<std::string> backends_named(SettingText word) {
  if (word.is({"cuda", "nvidia"})) return {"cuda"};
  if (word.is({"hip", "amd", "rocm"})) return {"hip"};
  if (word.is({"cpu", "cpus", "host"})) return {"cpu"};
  if (word.is({"gpu", "gpus"})) return {"cuda", "hip"};
  if (word.is({"all", "any", "*"})) return {"cuda", "hip", "cpu"};
  return {};
}

/// The known names take effect even if the list also has an unknown one.
bool read_backends(SettingText text, Settings& settings) {
  if (text.means_on()) return true;
  if (text.means_off()) {
    settings.backends.emplace();
    return true;
  }
  std::vector<std::string> list;
  bool all_known = true;
  for (const SettingText word : text.words()) {
    const std::vector<std::string> named = backends_named(word);
    all_known &= !named.empty();
    for (const std::string& name : named) {
      if (std::ranges::count(list, name) == 0) list.push_back(name);
    }
  }
  if (list.empty()) return false;
  settings.backends = std::move(list);
  return all_known;
}

bool read_cpu_devices(SettingText text, Settings& settings) {
  std::optional<std::uint64_t> count = text.count();
  if (text.means_on()) count = 1;
  if (text.means_off()) count = 0;
  if (!count || *count > max_cpu_devices) return false;
  settings.cpu_devices = *count;
  return true;
}

bool read_cpu_memory(SettingText text, Settings& settings) {
  settings.cpu_memory_is_separate = text.is({"separate", "discrete"});
  return settings.cpu_memory_is_separate || text.is({"shared", "unified"});
}

bool read_check(SettingText text, Settings& settings) {
  settings.is_checking = text.means_on();
  return settings.is_checking || text.means_off();
}

/// The power of 1024 that a unit stands for.
std::optional<int> power_of(SettingText unit) {
  if (unit.is({"", "b", "byte", "bytes"})) return 0;
  if (unit.is({"k", "kb", "ki", "kib", "kilobytes"})) return 1;
  if (unit.is({"m", "mb", "mi", "mib", "megabyte", "megabytes"})) return 2;
  if (unit.is({"g", "gb", "gi", "gib", "gigabyte", "gigabytes"})) return 3;
  if (unit.is({"t", "tb", "ti", "tib", "terabyte", "terabytes"})) return 4;
  return std::nullopt;
}

/// A size, or a share of a whole.
std::optional<MemoryLimit> limit_of(SettingText text) {
  const DefaultFloatingPoint default_modes;
  const char* end = text.text().end();
  double number = 0;
  const auto [rest, error] = std::from_chars(text.text().begin(), end, number);
  if (error != std::errc()) return std::nullopt;

  const SettingText unit({rest, end});
  if (unit.is({"%", "percent"})) {
    const double millionths = std::round(number / 100 * million);
    if (!(millionths >= 1 && millionths <= million)) return std::nullopt;
    return MemoryLimit{.millionths = static_cast<std::uint32_t>(millionths)};
  }
  const std::optional<int> power = power_of(unit);
  if (!power) return std::nullopt;
  const double bytes = std::ldexp(number, 10 * *power);
  // Refuse a small bare number, such as 8 or 4096, whose writer surely did not mean bytes.
  const double least = unit.text().empty() ? mebibyte : 1;
  if (!(bytes >= least && bytes < 0x1p63)) return std::nullopt;
  return MemoryLimit{.bytes = static_cast<std::uint64_t>(bytes)};
}

bool means_no_limit(SettingText text) {
  return text.means_off() || text.is({"unlimited", "max", "all"});
}

bool read_memory_limit(SettingText text, Settings& settings) {
  if (means_no_limit(text)) return true;
  settings.memory_limit = limit_of(text);
  return settings.memory_limit.has_value();
}

bool read_capture_limit(SettingText text, Settings& settings) {
  const std::optional<MemoryLimit> limit = limit_of(text);
  const bool is_size = limit && limit->bytes >= mebibyte && limit->bytes != UINT64_MAX;
  if (!is_size && !means_no_limit(text)) return false;
  settings.capture_limit = is_size ? limit->bytes : UINT64_MAX;
  return true;
}

bool read_identity(SettingText text, Settings& settings) {
  using enum PlatformIdentity;
  if (text.is({"vendor", "gpu"}) || text.means_on()) settings.identity = vendor;
  if (text.is({"nvidia", "cuda"})) settings.identity = nvidia;
  if (text.is({"amd", "hip", "rocm"})) settings.identity = amd;
  return settings.identity != clutch || text.is({"clutch"}) || text.means_off();
}

bool read_specializing(SettingText text, Settings& settings) {
  if (text.is({"always"})) settings.specializing = Specializing::always;
  if (text.is({"never"}) || text.means_off()) settings.specializing = Specializing::never;
  return settings.specializing != Specializing::when_worthwhile || text.means_on();
}

/// This only validates the value. The log reads its level by itself, because it must work even when
/// there is no memory for the settings.
bool read_log_level(SettingText text, Settings& /*settings*/) {
  return log_level_named(text).has_value();
}

/// Expands a leading tilde, which a shell does only outside quotes, and other launchers never do.
std::string path_of(SettingText text, const std::string& home) {
  std::string path(text.text());
  if (!home.empty() && (path == "~" || path.starts_with("~/"))) path.replace(0, 1, home);
  return path;
}

}  // namespace

std::uint64_t MemoryLimit::applied_to(std::uint64_t memory_size) const {
  return std::min(
      bytes, memory_size / million * millionths + memory_size % million * millionths / million);
}

Settings read_settings(const std::function<const char*(const char* name)>& variable) {
  Settings settings;
  const auto value_of = [&](const char* name) {
    const char* value = variable(name);
    return std::string_view(value ? value : "");
  };
  const auto read = [&](const char* name, bool (*reader)(SettingText, Settings&),
                        std::string_view expected) {
    const SettingText text(value_of(name));
    if (text.means_default() || reader(text, settings)) return;
    settings.bad.push_back({format("{}={:?} is not understood", name, text.text()),
                            format("Set it to {}.", expected)});
  };
  read("CLUTCH_BACKENDS", read_backends, "a list of cuda, hip and cpu, or to gpu or all");
  read("CLUTCH_CPU_DEVICES", read_cpu_devices, format("a count from 0 to {}", max_cpu_devices));
  read("CLUTCH_CPU_MEMORY", read_cpu_memory, "shared or separate");
  read("CLUTCH_MEMORY_LIMIT", read_memory_limit,
       "a size such as 512M or 1.5G, or a share such as 50%");
  read("CLUTCH_CAPTURE_LIMIT", read_capture_limit, "a size of at least 1M, such as 500M or 8G");
  read("CLUTCH_CHECK", read_check, "on or off");
  read("CLUTCH_LOG", read_log_level, "off, error, memory, info or debug");
  read("CLUTCH_IDENTITY", read_identity, "clutch or vendor");
  read("CLUTCH_SPECIALIZE", read_specializing, "auto, always or never");

  const std::string home(value_of("HOME"));
  const SettingText cache(value_of("CLUTCH_CACHE_DIR"));
  if (cache.means_off()) {
    settings.cache_is_off = true;
  } else if (!cache.means_default() && !cache.means_on()) {
    settings.cache_dir = path_of(cache, home);
  } else if (const std::string xdg(value_of("XDG_CACHE_HOME")); !xdg.empty()) {
    settings.cache_dir = xdg + "/clutch";
  } else if (!home.empty()) {
    settings.cache_dir = home + "/.cache/clutch";
  }

  const SettingText trace(value_of("CLUTCH_TRACE"));
  if (!trace.means_default() && !trace.means_off()) {
    settings.trace_file = trace.means_on() ? "clutch-trace.json" : path_of(trace, home);
  }
  const SettingText capture(value_of("CLUTCH_CAPTURE"));
  if (!capture.means_default() && !capture.means_off()) {
    settings.capture_dir = capture.means_on() ? "clutch-capture" : path_of(capture, home);
  }
  return settings;
}

const Settings& settings() {
  static const Settings& instance = *new Settings(read_settings(std::getenv));
  return instance;
}

}  // namespace clutch
