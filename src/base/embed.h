#pragma once

#include <string_view>

/// Defines a function `name()` that returns the bytes of `file`. The build must put the file on the
/// assembler's search path.
#define CLUTCH_EMBED(name, file)                                                         \
  asm(".pushsection .rodata\n.balign 16\n" #name "_begin:\n.incbin \"" file "\"\n" #name \
      "_end:\n.byte 0\n.popsection");                                                    \
  extern "C" const char name##_begin[], name##_end[];                                    \
  std::string_view name() { return {name##_begin, name##_end}; }
