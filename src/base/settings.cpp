#include "base/settings.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <sstream>

#include "base/log.h"

namespace clutch {
namespace {

constexpr unsigned max_cpu_devices = 64;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

/// Lower case, and no white space.
std::string plain(std::string_view text) {
  std::string result;
  for (const unsigned char letter : text) {
    if (!std::isspace(letter)) result += static_cast<char>(std::tolower(letter));
  }
  return result;
}

std::vector<std::string> parse_list(std::string_view text) {
  std::vector<std::string> items;
  std::istringstream stream(plain(text));
  for (std::string item; std::getline(stream, item, ',');) {
    if (!item.empty() && std::ranges::find(items, item) == items.end()) items.push_back(item);
  }
  return items;
}

std::optional<unsigned> parse_device_count(std::string_view text) {
  unsigned count = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || rest != text.end() || count > max_cpu_devices) return std::nullopt;
  return count;
}

std::optional<bool> parse_identity(std::string_view text) {
  if (text != "vendor" && text != "clutch") return std::nullopt;
  return text == "vendor";
}

std::optional<Specializing> parse_specializing(std::string_view text) {
  if (text == "auto") return Specializing::when_worthwhile;
  if (text == "always") return Specializing::always;
  if (text == "never") return Specializing::never;
  return std::nullopt;
}

template <class T>
std::optional<T> read(const char* name, std::optional<T> (*parse)(std::string_view),
                      std::string_view expected) {
  const std::string text = variable(name);
  if (text.empty()) return std::nullopt;
  const std::optional<T> value = parse(plain(text));
  if (!value) log(LogLevel::error, "{}={} is ignored: expected {}", name, text, expected);
  return value;
}

std::string cache_dir() {
  if (std::string chosen = variable("CLUTCH_CACHE_DIR"); !chosen.empty()) return chosen;
  if (const std::string xdg = variable("XDG_CACHE_HOME"); !xdg.empty()) return xdg + "/clutch";
  if (const std::string home = variable("HOME"); !home.empty()) return home + "/.cache/clutch";
  return {};
}

}  // namespace

std::optional<std::uint64_t> parse_size(std::string_view text) {
  const std::string size = plain(text);
  const char* end = size.data() + size.size();
  double number = 0;
  const auto [rest, error] = std::from_chars(size.data(), end, number);
  if (error != std::errc()) return std::nullopt;

  std::string_view unit(rest, end);
  const std::size_t power = unit.empty() ? unit.npos : std::string_view("kmgt").find(unit[0]);
  if (power != unit.npos) {
    number = std::ldexp(number, 10 * static_cast<int>(power + 1));
    unit.remove_prefix(unit.substr(1).starts_with('i') ? 2 : 1);
  }
  if (!(unit.empty() || unit == "b") || !(number >= 1 && number < 0x1p63)) return std::nullopt;
  return static_cast<std::uint64_t>(number);
}

const Settings& settings() {
  static const Settings& instance = *new Settings{
      .backends = parse_list(variable("CLUTCH_BACKENDS")),
      .cpu_devices = read("CLUTCH_CPU_DEVICES", parse_device_count,
                          format("a count from 0 to {}", max_cpu_devices)),
      .memory_limit = read("CLUTCH_MEMORY_LIMIT", parse_size, "a size such as 512M or 4G"),
      .cache_dir = cache_dir(),
      .trace_file = variable("CLUTCH_TRACE"),
      .vendor_identity = read("CLUTCH_IDENTITY", parse_identity, "clutch or vendor") == true,
      .specializing = read("CLUTCH_SPECIALIZE", parse_specializing, "auto, always or never")
                          .value_or(Specializing::when_worthwhile),
  };
  return instance;
}

}  // namespace clutch
