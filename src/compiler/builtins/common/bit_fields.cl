// cl_khr_extended_bit_ops.

#include "overloads.h"

// A field may be empty, or as wide as its type, while a shift must be shorter than that.
#define BIT_FIELDS_OF(N, T, S, U)                                                  \
  BUILTIN T##N bit_reverse(T##N x) { return __builtin_elementwise_bitreverse(x); } \
  BUILTIN T##N bitfield_insert(T##N base, T##N field, uint offset, uint count) {   \
    if (count == 0) return base;                                                   \
    const T mask = (U)((U) - 1 >> (8 * sizeof(T) - count)) << offset;              \
    return (base & (T)~mask) | (field << (T)offset & mask);                        \
  }                                                                                \
  EXTRACT(N, T, S, U, signed)                                                      \
  EXTRACT(N, T, U, U, unsigned)

#define EXTRACT(N, T, Result, U, sign)                                            \
  BUILTIN Result##N bitfield_extract_##sign(T##N base, uint offset, uint count) { \
    if (count == 0) return 0;                                                     \
    const U spare = 8 * sizeof(T) - count;                                        \
    const U##N top = as_##U##N(base) << (U)(spare - offset);                      \
    return as_##Result##N(top) >> (Result)spare;                                  \
  }

#define BIT_FIELDS(S)                  \
  FOR_SIZES(BIT_FIELDS_OF, S, S, u##S) \
  FOR_SIZES(BIT_FIELDS_OF, u##S, S, u##S)

BIT_FIELDS(char)
BIT_FIELDS(short)
BIT_FIELDS(int)
BIT_FIELDS(long)
