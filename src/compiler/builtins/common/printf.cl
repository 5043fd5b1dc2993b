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
