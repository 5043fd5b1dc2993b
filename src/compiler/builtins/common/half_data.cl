// The functions of cl_khr_fp16 that compare, pick and move halves. The last two kinds treat them
// as ushorts.

#include <opencl-c.h>

#include "overloads.h"

// An operator gives what these must: 1 for a scalar, and -1 in a vector of shorts.
#define RELATIONS(N, Truth)                                                                   \
  BUILTIN Truth##N isequal(half##N x, half##N y) { return x == y; }                           \
  BUILTIN Truth##N isnotequal(half##N x, half##N y) { return x != y; }                        \
  BUILTIN Truth##N isgreater(half##N x, half##N y) { return x > y; }                          \
  BUILTIN Truth##N isgreaterequal(half##N x, half##N y) { return x >= y; }                    \
  BUILTIN Truth##N isless(half##N x, half##N y) { return x < y; }                             \
  BUILTIN Truth##N islessequal(half##N x, half##N y) { return x <= y; }                       \
  BUILTIN Truth##N islessgreater(half##N x, half##N y) { return x < y || x > y; }             \
  BUILTIN Truth##N isordered(half##N x, half##N y) { return x == x && y == y; }               \
  BUILTIN Truth##N isunordered(half##N x, half##N y) { return x != x || y != y; }             \
  BUILTIN Truth##N isnan(half##N x) { return x != x; }                                        \
  BUILTIN Truth##N isinf(half##N x) { return fabs(x) > HALF_MAX; }                            \
  BUILTIN Truth##N isfinite(half##N x) { return fabs(x) <= HALF_MAX; }                        \
  BUILTIN Truth##N isnormal(half##N x) { return fabs(x) >= HALF_MIN && fabs(x) <= HALF_MAX; } \
  BUILTIN Truth##N signbit(half##N x) { return as_short##N(x) < (short)0; }

RELATIONS(, int)
FOR_VECTORS(RELATIONS, short)

#define SELECT(N, Mask)                                                \
  BUILTIN half##N select(half##N x, half##N y, Mask##N mask) {         \
    return as_half##N(select(as_ushort##N(x), as_ushort##N(y), mask)); \
  }

#define SELECTIONS(N, ...)                                                              \
  SELECT(N, short)                                                                      \
  SELECT(N, ushort)                                                                     \
  BUILTIN half##N bitselect(half##N x, half##N y, half##N mask) {                       \
    return as_half##N(bitselect(as_ushort##N(x), as_ushort##N(y), as_ushort##N(mask))); \
  }

FOR_SIZES(SELECTIONS)

#define SHUFFLE(M, N)                                                    \
  BUILTIN half##N shuffle(half##M x, ushort##N mask) {                   \
    return as_half##N(shuffle(as_ushort##M(x), mask));                   \
  }                                                                      \
  BUILTIN half##N shuffle2(half##M x, half##M y, ushort##N mask) {       \
    return as_half##N(shuffle2(as_ushort##M(x), as_ushort##M(y), mask)); \
  }

#define SHUFFLES_TO(N) SHUFFLE(2, N) SHUFFLE(4, N) SHUFFLE(8, N) SHUFFLE(16, N)

SHUFFLES_TO(2)
SHUFFLES_TO(4)
SHUFFLES_TO(8)
SHUFFLES_TO(16)

#define LOAD(N, space)                                           \
  BUILTIN half##N vload##N(size_t offset, const space half* p) { \
    return as_half##N(vload##N(offset, (const space ushort*)p)); \
  }

#define LOAD_AND_STORE(N, space)                                       \
  LOAD(N, space)                                                       \
  BUILTIN void vstore##N(half##N data, size_t offset, space half* p) { \
    vstore##N(as_ushort##N(data), offset, (space ushort*)p);           \
  }

FOR_VECTORS(LOAD, constant)
FOR_VECTORS(LOAD_AND_STORE, generic)
FOR_VECTORS(LOAD_AND_STORE, global)
FOR_VECTORS(LOAD_AND_STORE, local)

#define COPY(N, to_space, from_space)                                                              \
  BUILTIN event_t async_work_group_copy(to_space half##N* to, const from_space half##N* from,      \
                                        size_t count, event_t event) {                             \
    return async_work_group_copy((to_space ushort##N*)to, (const from_space ushort##N*)from,       \
                                 count, event);                                                    \
  }                                                                                                \
  BUILTIN event_t async_work_group_strided_copy(to_space half##N* to,                              \
                                                const from_space half##N* from, size_t count,      \
                                                size_t stride, event_t event) {                    \
    return async_work_group_strided_copy((to_space ushort##N*)to,                                  \
                                         (const from_space ushort##N*)from, count, stride, event); \
  }

#define TRANSFERS(N, ...)                                        \
  COPY(N, local, global)                                         \
  COPY(N, global, local)                                         \
  BUILTIN void prefetch(const global half##N* p, size_t count) { \
    prefetch((const global ushort##N*)p, count);                 \
  }

FOR_SIZES(TRANSFERS)
