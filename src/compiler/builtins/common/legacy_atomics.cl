// The atomic functions of OpenCL C 1.2 and of the 32-bit and 64-bit extensions. They order no other
// memory.

#include "overloads.h"

#define UPDATE(name, space, T, operation)                         \
  BUILTIN T name(volatile space T* object, T value) {             \
    return __atomic_##operation(object, value, __ATOMIC_RELAXED); \
  }

#define ATOMICS(prefix, space, T)                                                            \
  UPDATE(prefix##_add, space, T, fetch_add)                                                  \
  UPDATE(prefix##_sub, space, T, fetch_sub)                                                  \
  UPDATE(prefix##_min, space, T, fetch_min)                                                  \
  UPDATE(prefix##_max, space, T, fetch_max)                                                  \
  UPDATE(prefix##_and, space, T, fetch_and)                                                  \
  UPDATE(prefix##_or, space, T, fetch_or)                                                    \
  UPDATE(prefix##_xor, space, T, fetch_xor)                                                  \
  UPDATE(prefix##_xchg, space, T, exchange_n)                                                \
  BUILTIN T prefix##_inc(volatile space T* object) { return prefix##_add(object, (T)1); }    \
  BUILTIN T prefix##_dec(volatile space T* object) { return prefix##_add(object, (T) - 1); } \
  BUILTIN T prefix##_cmpxchg(volatile space T* object, T expected, T value) {                \
    __atomic_compare_exchange_n(object, &expected, value, false, __ATOMIC_RELAXED,           \
                                __ATOMIC_RELAXED);                                           \
    return expected;                                                                         \
  }

#define ATOMICS_IN(space)                                                       \
  ATOMICS(atomic, space, int)                                                   \
  ATOMICS(atomic, space, uint)                                                  \
  ATOMICS(atom, space, int)                                                     \
  ATOMICS(atom, space, uint)                                                    \
  ATOMICS(atom, space, long)                                                    \
  ATOMICS(atom, space, ulong)                                                   \
  BUILTIN float atomic_xchg(volatile space float* object, float value) {        \
    return as_float(atomic_xchg((volatile space uint*)object, as_uint(value))); \
  }

ATOMICS_IN(global)
ATOMICS_IN(local)
// Only NVIDIA's dialect has these: see front_end/nvidia_builtins.cpp.
ATOMICS_IN(generic)
