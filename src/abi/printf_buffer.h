#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// How a kernel's printf reaches the host. A call reserves room by adding its record's size to
/// `used` atomically. If the record does not fit, the call returns -1, and writes only a zero in
/// place of the record's first word, where that word fits.
///
/// A record is a 64-bit word, 1 + the call's index in Executable::printf_calls, then each
/// argument's bytes, and then the characters of each copied string. Every part is padded to a
/// multiple of 8.
namespace clutch {

/// The start of the printf buffer. The records follow it.
struct PrintfHeader {
  /// The bytes of records that calls have reserved, which may exceed the capacity.
  std::uint64_t used;
  std::uint64_t capacity;
};

/// Stands for a string whose characters the kernel copied into the record.
struct PrintfCopy {
  std::uint64_t address;
  /// The length without a terminating null. It is zero if the format does not print the pointer as
  /// a string.
  std::uint64_t length;
};

/// An argument after C's default promotions, which leave vectors alone.
struct PrintfArgument {
  enum class Kind : std::uint8_t {
    integer,
    floating,
    pointer,
    /// A literal, passed as a 64-bit index into Executable::printf_strings.
    string,
    /// A pointer that may be for `%s`, passed as a PrintfCopy.
    copied_string,
    /// A format that is not a literal, passed as a PrintfCopy. It is the first argument.
    copied_format,
  };
  Kind kind = Kind::integer;
  std::uint32_t element_size = 0;
  /// 1 for a scalar. A vector of 3 is stored as 3 elements, not 4.
  std::uint32_t elements = 1;
};

struct PrintfCall {
  /// Empty if the format is among the arguments.
  std::string format;
  std::vector<PrintfArgument> arguments;
};

}  // namespace clutch
