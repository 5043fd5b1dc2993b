#pragma once

#include <optional>
#include <string>

#include "base/format.h"
#include "base/setting_text.h"
#include "base/thread_scopes.h"

namespace clutch {

/// Each level includes those before it.
enum class LogLevel {
  off,
  error,   ///< Why a call or a command failed.
  memory,  ///< At exit: the accounts, and the objects that were never released.
  info,    ///< Devices found or left out, and builds.
  debug,   ///< Data that Clutch moves on its own.
};

/// Returns the level that a value of CLUTCH_LOG names, or nothing if the value is not understood.
std::optional<LogLevel> log_level_named(SettingText name) noexcept;

/// Whether CLUTCH_LOG asks for this level.
bool logging(LogLevel level) noexcept;

/// Holds back this thread's log lines for a scope, and writes them at its end. Put one around a
/// lock, so that a slow standard error cannot keep the lock held.
class HeldLog {
 public:
  HeldLog() { scopes_.held_lines = &lines_; }
  ~HeldLog() {
    scopes_.held_lines = nullptr;
    if (!lines_.empty()) write();
  }
  HeldLog(const HeldLog&) = delete;
  HeldLog& operator=(const HeldLog&) = delete;

 private:
  void write() const;

  ThreadScopes& scopes_ = thread_scopes;
  std::string lines_;
};

/// Writes one whole line to standard error. Call log() or warn() instead.
void write_log(fmt::string_view pattern, fmt::format_args arguments) noexcept;

/// Tells the user of a mistake that no call can return as an error, whatever CLUTCH_LOG says.
template <class... Args>
void warn(fmt::format_string<const Args&...> pattern, const Args&... arguments) noexcept {
  write_log(pattern, fmt::make_format_args(arguments...));
}

/// Writes a line if CLUTCH_LOG asks for its level. Any thread may call this.
template <class... Args>
void log(LogLevel level, fmt::format_string<const Args&...> pattern,
         const Args&... arguments) noexcept {
  if (logging(level)) write_log(pattern, fmt::make_format_args(arguments...));
}

}  // namespace clutch
