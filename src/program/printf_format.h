#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "abi/printf_buffer.h"

namespace clutch {

/// Formats the records of a printf buffer. It stops at the first record that is cut off or makes no
/// sense, as a kernel's stray write may have changed any byte. A conversion that is malformed, or
/// has no argument of its kind, is printed as it was written.
std::string format_printf_records(std::span<const std::byte> records,
                                  std::span<const PrintfCall> calls,
                                  std::span<const std::string> strings);

}  // namespace clutch
