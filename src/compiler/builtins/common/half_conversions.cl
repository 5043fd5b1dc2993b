// The convert_ functions to and from half.

#include <opencl-c.h>

#include "conversions.h"

#define CAST_VECTOR(N, To, From, suffix) \
  BUILTIN To##N convert_##To##N##suffix(From##N x) { return __builtin_convertvector(x, To##N); }

/// For the conversions that are exact, or that round to nearest.
#define CAST(suffix, To, From)                          \
  BUILTIN To convert_##To##suffix(From x) { return x; } \
  FOR_VECTORS(CAST_VECTOR, To, From, suffix)

FOR_ROUNDINGS(CAST, half, half)
FOR_ROUNDINGS(CAST, float, half)
FOR_ROUNDINGS(CAST, double, half)

// A directed rounding is the nearest value or its neighbour, whose bits differ by one.
#define FROM_FLOAT(T)                                                                         \
  BUILTIN static half rounded(T x, bool away_from_zero) {                                     \
    const half nearest = x;                                                                   \
    const T error = fabs((T)nearest) - fabs(x);                                               \
    return as_half((short)(as_short(nearest) + (away_from_zero ? error < 0 : -(error > 0)))); \
  }                                                                                           \
  CAST(, half, T)                                                                             \
  CAST(_rte, half, T)                                                                         \
  CONVERT(half, T, _rtz, rounded(x, false))                                                   \
  CONVERT(half, T, _rtp, rounded(x, x > 0))                                                   \
  CONVERT(half, T, _rtn, rounded(x, x < 0))

FROM_FLOAT(float)
FROM_FLOAT(double)

// A float holds every half. It also holds every integer up to far past the largest half, and those
// beyond all round alike.
#define THROUGH_FLOAT(N, To, From, suffix)               \
  BUILTIN To##N convert_##To##N##suffix(From##N x) {     \
    return convert_##To##N##suffix(convert_float##N(x)); \
  }

#define WITH_INTEGER(rounding, T)             \
  FOR_SIZES(THROUGH_FLOAT, half, T, rounding) \
  FOR_SIZES(THROUGH_FLOAT, T, half, rounding) \
  FOR_SIZES(THROUGH_FLOAT, T, half, _sat##rounding)

#define WITH_INTEGERS(T, ...) FOR_ROUNDINGS(WITH_INTEGER, T)

FOR_INTEGERS(WITH_INTEGERS)
