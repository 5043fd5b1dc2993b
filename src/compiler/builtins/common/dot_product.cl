// cl_khr_integer_dot_product.

#include "overloads.h"
#include "primitives.h"

// `x` and `y` say whether each operand is signed (s) or not (u).
#ifdef CLUTCH_NVPTX
#define HARDWARE_DOT(x, y) int dp4a_##x##y(uint, uint, int) __asm__("llvm.nvvm.idp4a." #x "." #y);
#define TRY_HARDWARE(x, y) \
  if (__clutch_processor() >= 61) return dp4a_##x##y(as_uint(a), as_uint(b), 0);
#else
#define HARDWARE_DOT(x, y)
#define TRY_HARDWARE(x, y)
#endif

#define DOT(Result, A, B, x, y)                                                        \
  HARDWARE_DOT(x, y)                                                                   \
  BUILTIN Result dot(A a, B b) {                                                       \
    TRY_HARDWARE(x, y)                                                                 \
    return a.s0 * b.s0 + a.s1 * b.s1 + a.s2 * b.s2 + a.s3 * b.s3;                      \
  }                                                                                    \
  BUILTIN Result dot_acc_sat(A a, B b, Result sum) { return add_sat(dot(a, b), sum); } \
  BUILTIN Result dot_4x8packed_##x##y##_##Result(uint a, uint b) {                     \
    return dot(as_##A(a), as_##B(b));                                                  \
  }                                                                                    \
  BUILTIN Result dot_acc_sat_4x8packed_##x##y##_##Result(uint a, uint b, Result sum) { \
    return dot_acc_sat(as_##A(a), as_##B(b), sum);                                     \
  }

DOT(uint, uchar4, uchar4, u, u)
DOT(int, char4, char4, s, s)
DOT(int, uchar4, char4, u, s)
DOT(int, char4, uchar4, s, u)
