#pragma once

#include <string_view>

/// Defines `name()`, which gives the bytes of `file`. The build must put that on the assembler's
/// search path.
#define CLUTCH_EMBED(name, file)                                                         \
  asm(".pushsection .rodata\n.balign 16\n" #name "_begin:\n.incbin \"" file "\"\n" #name \
      "_end:\n.byte 0\n.popsection");                                                    \
  extern "C" const char name##_begin[], name##_end[];                                    \
  std::string_view name() { return {name##_begin, name##_end}; }
