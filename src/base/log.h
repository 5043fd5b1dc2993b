#pragma once

#include "base/format.h"

namespace clutch {

/// Each level includes those before it.
enum class LogLevel {
  off,
  error,   ///< Why a call or a command failed.
  memory,  ///< At exit: the accounts, and the objects that were never released.
  info,    ///< Devices found or left out, and builds.
  debug,   ///< Data that Clutch moves on its own.
};

/// Whether CLUTCH_LOG asks for this level.
bool logging(LogLevel level) noexcept;

/// Writes one whole line to standard error. Call log() instead.
void write_log(fmt::string_view pattern, fmt::format_args arguments) noexcept;

/// Any thread may call it.
template <class... Args>
void log(LogLevel level, fmt::format_string<const Args&...> pattern,
         const Args&... arguments) noexcept {
  if (logging(level)) write_log(pattern, fmt::make_format_args(arguments...));
}

}  // namespace clutch
