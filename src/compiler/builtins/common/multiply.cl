// Integer multiplications for which libclc's portable code hides the hardware's instruction.

#include "overloads.h"

BINARY(long, mul_hi, (long)((__int128)x * y >> 64))
BINARY(ulong, mul_hi, (ulong)((unsigned __int128)x * y >> 64))

// Only AMD has a faster multiplier for 24 bits, which libclc's code selects. Elsewhere the full one
// is fastest, and the result for wider operands is ours to define.
#ifndef CLUTCH_AMDGCN
// Inlined early, so that the compiler sees chains of multiply-adds before LLVM factors them.
#define EARLY BUILTIN __attribute__((always_inline))
#define MULTIPLY_24(N, T)                                                               \
  EARLY T##N mul24(T##N x, T##N y) { return as_##T##N(as_uint##N(x) * as_uint##N(y)); } \
  EARLY T##N mad24(T##N x, T##N y, T##N z) {                                            \
    return as_##T##N(as_uint##N(x) * as_uint##N(y) + as_uint##N(z));                    \
  }

FOR_SIZES(MULTIPLY_24, int)
FOR_SIZES(MULTIPLY_24, uint)
#endif
