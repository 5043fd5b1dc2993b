#include "compiler/embedded_files.h"

// The build puts each file, under the name given here, on the assembler's search path.
#define CLUTCH_EMBED(name, file)                                                         \
  asm(".pushsection .rodata\n.balign 16\n" #name "_begin:\n.incbin \"" file "\"\n" #name \
      "_end:\n.byte 0\n.popsection");                                                    \
  extern "C" const char name##_begin[], name##_end[];                                    \
  std::string_view name() { return {name##_begin, name##_end}; }

namespace clutch::embedded {

CLUTCH_EMBED(base_header, "opencl-c-base.h")
CLUTCH_EMBED(prelude, "prelude.h")
CLUTCH_EMBED(libclc, "libclc.builtins")
CLUTCH_EMBED(libdevice, "libdevice.builtins")
CLUTCH_EMBED(cpu_builtins, "cpu.builtins")
CLUTCH_EMBED(nvptx_builtins, "nvptx.builtins")
CLUTCH_EMBED(amdgcn_builtins, "amdgcn.builtins")

}  // namespace clutch::embedded
