#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// How a kernel's printf reaches the host. A call reserves room by adding its record's size to
/// `used` atomically. If the record does not fit, the call returns -1, and writes only a zero in
/// place of the record's first word, where that word fits.
///
/// A record is a 64-bit word, 1 + the call's index in Executable::printf_calls, and then each
/// argument's bytes, padded to a multiple of 8.
namespace clutch {

/// The records follow it.
struct PrintfHeader {
  /// Bytes of records reserved, which may pass the capacity.
  std::uint64_t used;
  std::uint64_t capacity;
};

/// An argument after C's default promotions, which leave vectors alone.
struct PrintfArgument {
  enum class Kind : std::uint8_t {
    integer,
    floating,
    pointer,
    /// A literal, passed as a 64-bit index into Executable::printf_strings.
    string,
  };
  Kind kind = Kind::integer;
  std::uint32_t element_size = 0;
  /// 1 for a scalar. A vector of 3 takes the room of 3.
  std::uint32_t elements = 1;
};

struct PrintfCall {
  std::string format;
  std::vector<PrintfArgument> arguments;
};

}  // namespace clutch
