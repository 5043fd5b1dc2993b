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

/// What a value of CLUTCH_LOG plainly means, if anything.
std::optional<LogLevel> log_level_named(SettingText name) noexcept;

/// Whether CLUTCH_LOG asks for this level.
bool logging(LogLevel level) noexcept;

/// While one lives, this thread's lines are kept, and they are written when it ends. It stands
/// around a lock, which a slow standard error must not keep held.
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

/// Tells the user of a mistake of theirs that no call can return, whatever CLUTCH_LOG is.
template <class... Args>
void warn(fmt::format_string<const Args&...> pattern, const Args&... arguments) noexcept {
  write_log(pattern, fmt::make_format_args(arguments...));
}

/// Any thread may call it.
template <class... Args>
void log(LogLevel level, fmt::format_string<const Args&...> pattern,
         const Args&... arguments) noexcept {
  if (logging(level)) write_log(pattern, fmt::make_format_args(arguments...));
}

}  // namespace clutch
