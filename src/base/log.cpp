#include "base/log.h"

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string_view>

namespace clutch {
namespace {

/// Read apart from the other settings, which log what is wrong with them.
LogLevel requested_level() {
  const char* variable = std::getenv("CLUTCH_LOG");
  const std::string_view name = variable ? variable : "";
  if (name.empty() || name == "0" || name == "off") return LogLevel::off;
  if (name == "error") return LogLevel::error;
  if (name == "memory") return LogLevel::memory;
  if (name == "debug") return LogLevel::debug;
  return LogLevel::info;
}

}  // namespace

bool logging(LogLevel level) noexcept {
  static const LogLevel requested = requested_level();
  return level <= requested;
}

void write_log(fmt::string_view pattern, fmt::format_args arguments) noexcept {
  try {
    std::fprintf(stderr, "clutch: %s\n", format_arguments(pattern, arguments).c_str());
  } catch (const std::exception&) {
    std::fputs("clutch: the host has no memory left for a log message\n", stderr);
  }
}

}  // namespace clutch
