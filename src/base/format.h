#pragma once

#include <fmt/core.h>

#include <string>

namespace clutch {

/// The one instantiation of {fmt}'s formatter. Call format() instead.
std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, without a run-time dependency on libfmt or its compile time in every file.
template <class... Args>
std::string format(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  return format_arguments(pattern, fmt::make_format_args(arguments...));
}

}  // namespace clutch
