// The atomic functions of OpenCL C 2.0 and of cl_ext_float_atomics. Each is a relaxed operation
// between the fences that its order needs, which is right on every processor, however old.

#include "overloads.h"
#include "primitives.h"

static void fence(bool global_memory, memory_scope scope) {
  const bool beyond_group = scope == memory_scope_device || scope == memory_scope_all_devices;
  __clutch_fence(global_memory && beyond_group ? CLK_GLOBAL_MEM_FENCE : 0);
}

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                    memory_scope scope) {
  if (order != memory_order_relaxed) fence((flags & CLK_GLOBAL_MEM_FENCE) != 0, scope);
}

static void release(volatile void* object, memory_order order, memory_scope scope) {
  if (order != memory_order_relaxed && order != memory_order_acquire) {
    fence(!__clutch_is_local((const void*)object), scope);
  }
}

static void acquire(volatile void* object, memory_order order, memory_scope scope) {
  if (order != memory_order_relaxed && order != memory_order_release) {
    fence(!__clutch_is_local((const void*)object), scope);
  }
}

// A function has three forms: with order and scope, with order only, and with neither. Here the
// `parameters` and `arguments` that come before those are in parentheses.
#define LIST(...) __VA_ARGS__
#define SHORT_FORMS(Result, name, parameters, arguments)                               \
  BUILTIN Result name##_explicit(LIST parameters, memory_order order) {                \
    return name##_explicit(LIST arguments, order, memory_scope_device);                \
  }                                                                                    \
  BUILTIN Result name(LIST parameters) {                                               \
    return name##_explicit(LIST arguments, memory_order_seq_cst, memory_scope_device); \
  }

/// `operation` is an expression in `plain` and `value` that gives the old value.
#define UPDATE(space, T, Operand, name, operation)                                                \
  BUILTIN T name##_explicit(volatile space atomic_##T* object, Operand value, memory_order order, \
                            memory_scope scope) {                                                 \
    volatile space T* plain = (volatile space T*)object;                                          \
    release(object, order, scope);                                                                \
    const T old = operation;                                                                      \
    acquire(object, order, scope);                                                                \
    return old;                                                                                   \
  }                                                                                               \
  SHORT_FORMS(T, name, (volatile space atomic_##T * object, Operand value), (object, value))

#define FETCH(space, T, Operand, name)           \
  UPDATE(space, T, Operand, atomic_fetch_##name, \
         __atomic_fetch_##name(plain, (T)value, __ATOMIC_RELAXED))

static uint last_of(Lanes lanes) { return 8 * sizeof(Lanes) - 1 - clz(lanes); }

/// GPUs exchange 16 bits by a loop that only one contender wins in each round. Lanes that name the
/// same object therefore hand their values along among themselves, and one of them goes to memory.
static ushort exchange_ushort(volatile ushort* object, ushort value) {
  const Lanes members = __clutch_active_lanes();
  const uint first = ctz(members);
  const uint2 address = as_uint2((ulong)object);
  const uint2 firsts = {__clutch_read_lane(members, address.x, first),
                        __clutch_read_lane(members, address.y, first)};
  if (__clutch_ballot(members, any(address != firsts)) != 0) {
    return __atomic_exchange_n(object, value, __ATOMIC_RELAXED);
  }
  // What each lane did before must precede the access that another makes for it.
  __clutch_fence(0);
  const Lanes earlier = members & (((Lanes)1 << __clutch_lane()) - 1);
  const uint handed = __clutch_read_lane(members, value, last_of(earlier != 0 ? earlier : members));
  const uint taken = earlier == 0 ? __atomic_exchange_n(object, handed, __ATOMIC_RELAXED) : 0;
  // Every lane asks, so that none goes on before that access is done.
  const uint stored = __clutch_read_lane(members, taken, first);
  return earlier == 0 ? stored : handed;
}

static uint exchange_uint(volatile uint* object, uint value) {
  return __atomic_exchange_n(object, value, __ATOMIC_RELAXED);
}

static ulong exchange_ulong(volatile ulong* object, ulong value) {
  return __atomic_exchange_n(object, value, __ATOMIC_RELAXED);
}

/// `Bits` is the unsigned integer of T's size.
#define LOAD_AND_STORE(space, T, Bits, Stored)                                          \
  BUILTIN T atomic_load_explicit(volatile space atomic_##T* object, memory_order order, \
                                 memory_scope scope) {                                  \
    release(object, order, scope);                                                      \
    const Bits bits = __atomic_load_n((volatile space Bits*)object, __ATOMIC_RELAXED);  \
    acquire(object, order, scope);                                                      \
    return as_##T(bits);                                                                \
  }                                                                                     \
  SHORT_FORMS(T, atomic_load, (volatile space atomic_##T * object), (object))           \
  BUILTIN void atomic_store_explicit(volatile space atomic_##T* object, Stored value,   \
                                     memory_order order, memory_scope scope) {          \
    release(object, order, scope);                                                      \
    __atomic_store_n((volatile space Bits*)object, *(Bits*)&value, __ATOMIC_RELAXED);   \
    acquire(object, order, scope);                                                      \
  }                                                                                     \
  SHORT_FORMS(void, atomic_store, (volatile space atomic_##T * object, Stored value),   \
              (object, value))                                                          \
  UPDATE(space, T, T, atomic_exchange,                                                  \
         as_##T(exchange_##Bits((volatile space Bits*)plain, as_##Bits(value))))

#define COMPARE_EXCHANGE(T, Bits, name)                                                          \
  BUILTIN bool name##_explicit(volatile atomic_##T* object, T* expected, T value,                \
                               memory_order success, memory_order failure, memory_scope scope) { \
    release(object, success, scope);                                                             \
    const bool exchanged =                                                                       \
        __atomic_compare_exchange_n((volatile Bits*)object, (Bits*)expected, as_##Bits(value),   \
                                    false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);                  \
    acquire(object, exchanged ? success : failure, scope);                                       \
    return exchanged;                                                                            \
  }                                                                                              \
  BUILTIN bool name##_explicit(volatile atomic_##T* object, T* expected, T value,                \
                               memory_order success, memory_order failure) {                     \
    return name##_explicit(object, expected, value, success, failure, memory_scope_device);      \
  }                                                                                              \
  BUILTIN bool name(volatile atomic_##T* object, T* expected, T value) {                         \
    return name##_explicit(object, expected, value, memory_order_seq_cst, memory_order_seq_cst); \
  }

#define CORE(T, Bits)                                                                              \
  BUILTIN void atomic_init(volatile atomic_##T* object, T value) { *(volatile T*)object = value; } \
  LOAD_AND_STORE(generic, T, Bits, T)                                                              \
  COMPARE_EXCHANGE(T, Bits, atomic_compare_exchange_strong)                                        \
  COMPARE_EXCHANGE(T, Bits, atomic_compare_exchange_weak)

CORE(int, uint)
CORE(uint, uint)
CORE(long, ulong)
CORE(ulong, ulong)
CORE(float, uint)
CORE(double, ulong)

#define INTEGER_UPDATES(T, Operand) \
  FETCH(generic, T, Operand, add)   \
  FETCH(generic, T, Operand, sub)   \
  FETCH(generic, T, Operand, min)   \
  FETCH(generic, T, Operand, max)   \
  FETCH(generic, T, Operand, and)   \
  FETCH(generic, T, Operand, or)    \
  FETCH(generic, T, Operand, xor)

INTEGER_UPDATES(int, int)
INTEGER_UPDATES(uint, uint)
INTEGER_UPDATES(long, long)
INTEGER_UPDATES(ulong, ulong)
// For atomic_uintptr_t, whose operand is a ptrdiff_t.
FETCH(generic, ulong, long, add)
FETCH(generic, ulong, long, sub)

BUILTIN bool atomic_flag_test_and_set_explicit(volatile atomic_flag* flag, memory_order order,
                                               memory_scope scope) {
  return atomic_exchange_explicit(flag, 1, order, scope) != 0;
}

BUILTIN void atomic_flag_clear_explicit(volatile atomic_flag* flag, memory_order order,
                                        memory_scope scope) {
  atomic_store_explicit(flag, 0, order, scope);
}

SHORT_FORMS(bool, atomic_flag_test_and_set, (volatile atomic_flag * flag), (flag))
SHORT_FORMS(void, atomic_flag_clear, (volatile atomic_flag * flag), (flag))

/// Defines `name`, which replaces an object's `old` value by `result` and returns the old one.
/// LLVM's own loop for a half, on NVPTX, computes the result once and does not renew it.
#define RETRYING(T, Bits, name, result)                                                      \
  BUILTIN static T name(volatile T* object, T value) {                                       \
    volatile Bits* bits = (volatile Bits*)object;                                            \
    Bits seen = __atomic_load_n(bits, __ATOMIC_RELAXED);                                     \
    while (true) {                                                                           \
      const T old = as_##T(seen);                                                            \
      const Bits wanted = as_##Bits((T)(result));                                            \
      if (wanted == seen || __atomic_compare_exchange_n(bits, &seen, wanted, false,          \
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) \
        return old;                                                                          \
    }                                                                                        \
  }

/// GPUs give one NaN for every sum that has no value. This keeps an operand's, as IEEE 754 advises
/// and the CPU does. It costs little, as the addition of halves is a loop on any processor.
static half sum_keeping_nan(half x, half y) {
  if (!isnan((half)(x + y))) return x + y;
  const ushort quiet = 0x200, invalid = 0xfe00;
  return as_half((ushort)(isnan(x)   ? as_ushort(x) | quiet
                          : isnan(y) ? as_ushort(y) | quiet
                                     : invalid));
}

/// `direct` says when the processor's own addition serves.
#define FLOAT_OPERATIONS(T, Bits, sum, direct)                          \
  RETRYING(T, Bits, lower, fmin(old, value))                            \
  RETRYING(T, Bits, raise, fmax(old, value))                            \
  RETRYING(T, Bits, add_by_retrying, sum)                               \
  BUILTIN static T add(volatile T* object, T value) {                   \
    return direct ? __atomic_fetch_add(object, value, __ATOMIC_RELAXED) \
                  : add_by_retrying(object, value);                     \
  }

FLOAT_OPERATIONS(half, ushort, sum_keeping_nan(old, value), false)
#ifdef CLUTCH_NVPTX
// The instruction flushes denormals, which changes the sum only if `value` is tiny.
FLOAT_OPERATIONS(float, uint, old + value, __clutch_flush_denormals() || fabs(value) >= 0x1p-100f)
#else
FLOAT_OPERATIONS(float, uint, old + value, true)
#endif
FLOAT_OPERATIONS(double, ulong, old + value, true)

// GPUs have an instruction to add, but none to subtract.
#define FLOAT_UPDATES(space, T)                                  \
  UPDATE(space, T, T, atomic_fetch_add, add(plain, value))       \
  UPDATE(space, T, T, atomic_fetch_sub, add(plain, (T) - value)) \
  UPDATE(space, T, T, atomic_fetch_min, lower(plain, value))     \
  UPDATE(space, T, T, atomic_fetch_max, raise(plain, value))

FOR_SPACES(FLOAT_UPDATES, half)
FOR_SPACES(FLOAT_UPDATES, float)
FOR_SPACES(FLOAT_UPDATES, double)
// Clang declares the value to store as an atomic_half, and so programs call it by that name.
FOR_SPACES(LOAD_AND_STORE, half, ushort, atomic_half)
