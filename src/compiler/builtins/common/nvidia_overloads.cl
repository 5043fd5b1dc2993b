// Builtins that NVIDIA's compiler has beyond OpenCL C. front_end/nvidia_builtins.cpp declares them.

#include "overloads.h"
#include "primitives.h"

UNARY(double, native_recip, 1.0 / x)
BINARY(double, native_divide, x / y)

BUILTIN int __float_as_int(float x) { return as_int(x); }
BUILTIN float __int_as_float(int x) { return as_float(x); }
BUILTIN long __double_as_long(double x) { return as_long(x); }
BUILTIN double __long_as_double(long x) { return as_double(x); }

BUILTIN void mem_fence(cl_mem_fence_flags flags, memory_scope scope) { __clutch_fence(flags); }

#define LOAD(space, T) \
  BUILTIN T vload(size_t offset, const space T* start) { return start[offset]; }
#define STORE(space, T) \
  BUILTIN void vstore(T value, size_t offset, space T* start) { start[offset] = value; }
#define ACCESSES(T, ...) FOR_SPACES(LOAD, T) LOAD(constant, T) FOR_SPACES(STORE, T)

FOR_SCALARS(ACCESSES, )

// A shuffle whose mask has other elements than OpenCL C asks for. Each converts the mask, which
// keeps the low bits that count, and calls the standard overload.

#define SHUFFLE(T, Index, Standard, M, N)                              \
  BUILTIN T##N shuffle(T##M x, Standard##N mask);                      \
  BUILTIN T##N shuffle2(T##M x, T##M y, Standard##N mask);             \
  BUILTIN T##N shuffle(T##M x, Index##N mask) {                        \
    return shuffle(x, __builtin_convertvector(mask, Standard##N));     \
  }                                                                    \
  BUILTIN T##N shuffle2(T##M x, T##M y, Index##N mask) {               \
    return shuffle2(x, y, __builtin_convertvector(mask, Standard##N)); \
  }
#define SHUFFLES_FROM(...) \
  SHUFFLE(__VA_ARGS__, 2) SHUFFLE(__VA_ARGS__, 4) SHUFFLE(__VA_ARGS__, 8) SHUFFLE(__VA_ARGS__, 16)
#define SHUFFLES_BY(...)        \
  SHUFFLES_FROM(__VA_ARGS__, 2) \
  SHUFFLES_FROM(__VA_ARGS__, 4) SHUFFLES_FROM(__VA_ARGS__, 8) SHUFFLES_FROM(__VA_ARGS__, 16)
#define SHUFFLES(T, Standard, A, B, C) \
  SHUFFLES_BY(T, A, Standard) SHUFFLES_BY(T, B, Standard) SHUFFLES_BY(T, C, Standard)

SHUFFLES(char, uchar, ushort, uint, ulong)
SHUFFLES(uchar, uchar, ushort, uint, ulong)
SHUFFLES(short, ushort, uchar, uint, ulong)
SHUFFLES(ushort, ushort, uchar, uint, ulong)
SHUFFLES(half, ushort, uchar, uint, ulong)
SHUFFLES(int, uint, uchar, ushort, ulong)
SHUFFLES(uint, uint, uchar, ushort, ulong)
SHUFFLES(float, uint, uchar, ushort, ulong)
SHUFFLES(long, ulong, uchar, ushort, uint)
SHUFFLES(ulong, ulong, uchar, ushort, uint)
SHUFFLES(double, ulong, uchar, ushort, uint)
