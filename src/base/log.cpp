#include "base/log.h"

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "base/thread_exit.h"

namespace clutch {
namespace {

LogLevel requested_level() {
  const char* variable = std::getenv("CLUTCH_LOG");
  return log_level_named(SettingText(variable ? variable : "")).value_or(LogLevel::info);
}

}  // namespace

std::optional<LogLevel> log_level_named(SettingText name) noexcept {
  if (name.means_default() || name.means_off() || name.is({"quiet", "silent"}))
    return LogLevel::off;
  if (name.is({"error", "errors"})) return LogLevel::error;
  if (name.is({"memory"})) return LogLevel::memory;
  if (name.is({"debug"})) return LogLevel::debug;
  if (name.is({"info", "warn", "warning", "verbose", "all"}) || name.means_on() || name.count()) {
    return LogLevel::info;
  }
  return std::nullopt;
}

bool logging(LogLevel level) noexcept {
  static const LogLevel requested = requested_level();
  return level <= requested;
}

void HeldLog::write() const {
  const NoCancellation no_cancellation;
  std::fputs(lines_.c_str(), stderr);
}

void write_log(fmt::string_view pattern, fmt::format_args arguments) noexcept {
  const NoCancellation no_cancellation;
  try {
    const std::string line = "clutch: " + format_arguments(pattern, arguments) + '\n';
    if (std::string* held_lines = thread_scopes.held_lines) {
      *held_lines += line;
    } else {
      std::fputs(line.c_str(), stderr);
    }
  } catch (const std::exception&) {
    std::fputs("clutch: the host has no memory left for a log message\n", stderr);
  }
}

}  // namespace clutch
