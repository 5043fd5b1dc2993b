#include "primitives.h"

/// Room for a record in the buffer of abi/printf_buffer.h, or null if it is full.
global ulong* __clutch_printf_reserve(ulong size) {
  global ulong* header = __clutch_launch()->printf_buffer;
  const ulong start = __atomic_fetch_add(&header[0], size, __ATOMIC_RELAXED);
  const ulong capacity = header[1];
  global ulong* record = header + 2 + start / sizeof(ulong);
  if (start + size <= capacity) return record;
  if (start + sizeof(ulong) <= capacity) *record = 0;
  return 0;
}

/// The length of a string, or `limit` if that is less. A null pointer has no characters.
ulong __clutch_printf_length(const char* text, ulong limit) {
  ulong length = 0;
  while (text != 0 && length < limit && text[length] != 0) ++length;
  return length;
}

void __clutch_printf_copy(global char* to, const char* text, ulong length) {
#pragma nounroll
  for (ulong at = 0; at < length; ++at) to[at] = text[at];
}

static bool is_in_specifier(char letter) {
  return (letter >= '0' && letter <= '9') || letter == '-' || letter == '+' || letter == ' ' ||
         letter == '#' || letter == '.' || letter == '*' || letter == 'v' || letter == 'h' ||
         letter == 'l' || letter == 'z' || letter == 't';
}

/// How many characters `format` may print of the argument at `index`: none unless its conversion is
/// `%s`. `previous` is the argument before it, which a precision of `*` takes.
ulong __clutch_printf_limit(const char* format, uint index, int previous) {
  uint argument = 0;
  for (const char* at = format; at != 0 && *at != 0; ++at) {
    if (*at != '%' || *++at == '%') continue;
    long precision = -1;
    for (; is_in_specifier(*at); ++at) {
      if (*at == '*') {
        ++argument;
        if (at[-1] == '.') precision = previous;
      } else if (*at == '.') {
        precision = 0;
      } else if (precision >= 0 && precision <= INT_MAX && *at >= '0' && *at <= '9') {
        precision = 10 * precision + (*at - '0');
      }
    }
    if (*at == 0) break;
    if (argument++ == index) return *at != 's' ? 0 : precision < 0 ? ULONG_MAX : precision;
  }
  return 0;
}
