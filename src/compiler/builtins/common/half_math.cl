// The math, common and geometric functions of cl_khr_fp16. Those that a processor may have for
// halves stay whole vectors, so that pairs use one instruction. The rest round a float's result.

#include <opencl-c.h>

#include "overloads.h"
#include "primitives.h"

#define WIDE(N, x) convert_float##N(x)

#define IN_FLOAT_1(N, name) \
  BUILTIN half##N name(half##N x) { return convert_half##N(name(WIDE(N, x))); }
#define IN_FLOAT_2(N, name)                               \
  BUILTIN half##N name(half##N x, half##N y) {            \
    return convert_half##N(name(WIDE(N, x), WIDE(N, y))); \
  }
#define IN_FLOAT_3(N, name)                                           \
  BUILTIN half##N name(half##N x, half##N y, half##N z) {             \
    return convert_half##N(name(WIDE(N, x), WIDE(N, y), WIDE(N, z))); \
  }
#define IN_FLOAT_WITH_INT(N, name) \
  BUILTIN half##N name(half##N x, int##N n) { return convert_half##N(name(WIDE(N, x), n)); }

#define DIRECT_1(N, name, builtin) \
  BUILTIN half##N name(half##N x) { return __builtin_elementwise_##builtin(x); }
#define DIRECT_2(N, name, builtin) \
  BUILTIN half##N name(half##N x, half##N y) { return __builtin_elementwise_##builtin(x, y); }

FOR_SIZES(IN_FLOAT_1, acos)
FOR_SIZES(IN_FLOAT_1, acosh)
FOR_SIZES(IN_FLOAT_1, acospi)
FOR_SIZES(IN_FLOAT_1, asin)
FOR_SIZES(IN_FLOAT_1, asinh)
FOR_SIZES(IN_FLOAT_1, asinpi)
FOR_SIZES(IN_FLOAT_1, atan)
FOR_SIZES(IN_FLOAT_1, atanh)
FOR_SIZES(IN_FLOAT_1, atanpi)
FOR_SIZES(IN_FLOAT_1, cbrt)
FOR_SIZES(IN_FLOAT_1, cos)
FOR_SIZES(IN_FLOAT_1, cosh)
FOR_SIZES(IN_FLOAT_1, cospi)
FOR_SIZES(IN_FLOAT_1, degrees)
FOR_SIZES(IN_FLOAT_1, erf)
FOR_SIZES(IN_FLOAT_1, erfc)
FOR_SIZES(IN_FLOAT_1, exp)
FOR_SIZES(IN_FLOAT_1, exp10)
FOR_SIZES(IN_FLOAT_1, exp2)
FOR_SIZES(IN_FLOAT_1, expm1)
FOR_SIZES(IN_FLOAT_1, lgamma)
FOR_SIZES(IN_FLOAT_1, log)
FOR_SIZES(IN_FLOAT_1, log10)
FOR_SIZES(IN_FLOAT_1, log1p)
FOR_SIZES(IN_FLOAT_1, log2)
FOR_SIZES(IN_FLOAT_1, logb)
FOR_SIZES(IN_FLOAT_1, radians)
FOR_SIZES(IN_FLOAT_1, round)
FOR_SIZES(IN_FLOAT_1, rsqrt)
FOR_SIZES(IN_FLOAT_1, sign)
FOR_SIZES(IN_FLOAT_1, sin)
FOR_SIZES(IN_FLOAT_1, sinh)
FOR_SIZES(IN_FLOAT_1, sinpi)
FOR_SIZES(IN_FLOAT_1, sqrt)
FOR_SIZES(IN_FLOAT_1, tan)
FOR_SIZES(IN_FLOAT_1, tanh)
FOR_SIZES(IN_FLOAT_1, tanpi)
FOR_SIZES(IN_FLOAT_1, tgamma)

FOR_SIZES(IN_FLOAT_2, atan2)
FOR_SIZES(IN_FLOAT_2, atan2pi)
FOR_SIZES(IN_FLOAT_2, fdim)
FOR_SIZES(IN_FLOAT_2, fmod)
FOR_SIZES(IN_FLOAT_2, hypot)
FOR_SIZES(IN_FLOAT_2, maxmag)
FOR_SIZES(IN_FLOAT_2, minmag)
FOR_SIZES(IN_FLOAT_2, pow)
FOR_SIZES(IN_FLOAT_2, powr)
FOR_SIZES(IN_FLOAT_2, remainder)
FOR_SIZES(IN_FLOAT_2, step)

FOR_SIZES(IN_FLOAT_3, mix)
FOR_SIZES(IN_FLOAT_3, smoothstep)
FOR_SIZES(IN_FLOAT_WITH_INT, ldexp)
FOR_SIZES(IN_FLOAT_WITH_INT, pown)
FOR_SIZES(IN_FLOAT_WITH_INT, rootn)

FOR_SIZES(DIRECT_1, ceil, ceil)
FOR_SIZES(DIRECT_1, fabs, abs)
FOR_SIZES(DIRECT_1, floor, floor)
FOR_SIZES(DIRECT_1, rint, roundeven)
FOR_SIZES(DIRECT_1, trunc, trunc)
FOR_SIZES(DIRECT_2, copysign, copysign)
FOR_SIZES(DIRECT_2, fmax, maximumnum)
FOR_SIZES(DIRECT_2, fmin, minimumnum)
FOR_SIZES(DIRECT_2, max, maximumnum)
FOR_SIZES(DIRECT_2, min, minimumnum)

static bool has_half_fma(void) { return __clutch_processor() >= 53; }

BUILTIN half nextafter(half x, half y) {
  if (x != x || y != y) return x + y;
  if (x == y) return y;
  if (x == 0) return copysign(0x1p-24h, y);
  return as_half((short)(as_short(x) + ((x < y) == (x > 0) ? 1 : -1)));
}

FOR_VECTORS(BINARY_VECTOR, half, nextafter)

// A fused multiply-add in float would round twice. In double, the first rounding does no harm.
#define OTHERS(N, ...)                                                                             \
  BUILTIN half##N fma(half##N x, half##N y, half##N z) {                                           \
    if (has_half_fma()) return __builtin_elementwise_fma(x, y, z);                                 \
    return convert_half##N(convert_double##N(x) * convert_double##N(y) + convert_double##N(z));    \
  }                                                                                                \
  BUILTIN half##N mad(half##N x, half##N y, half##N z) {                                           \
    return has_half_fma() ? fma(x, y, z) : x * y + z;                                              \
  }                                                                                                \
  BUILTIN half##N clamp(half##N x, half##N low, half##N high) { return fmin(fmax(x, low), high); } \
  BUILTIN int##N ilogb(half##N x) { return ilogb(WIDE(N, x)); }                                    \
  BUILTIN half##N nan(ushort##N code) { return as_half##N((ushort##N)(code | (ushort)0x7e00)); }

FOR_SIZES(OTHERS)

#define WITH_SCALARS(N, ...)                                                          \
  BUILTIN half##N fmax(half##N x, half y) { return fmax(x, (half##N)y); }             \
  BUILTIN half##N fmin(half##N x, half y) { return fmin(x, (half##N)y); }             \
  BUILTIN half##N max(half##N x, half y) { return max(x, (half##N)y); }               \
  BUILTIN half##N min(half##N x, half y) { return min(x, (half##N)y); }               \
  BUILTIN half##N ldexp(half##N x, int n) { return ldexp(x, (int##N)n); }             \
  BUILTIN half##N step(half edge, half##N x) { return step((half##N)edge, x); }       \
  BUILTIN half##N mix(half##N x, half##N y, half a) { return mix(x, y, (half##N)a); } \
  BUILTIN half##N clamp(half##N x, half low, half high) {                             \
    return clamp(x, (half##N)low, (half##N)high);                                     \
  }                                                                                   \
  BUILTIN half##N smoothstep(half low, half high, half##N x) {                        \
    return smoothstep((half##N)low, (half##N)high, x);                                \
  }

FOR_VECTORS(WITH_SCALARS)

#define SECOND_HALF(N, space, name, finish)                         \
  BUILTIN half##N name(half##N x, space half##N* second) {          \
    float##N wide;                                                  \
    const half##N first = convert_half##N(name(WIDE(N, x), &wide)); \
    *second = convert_half##N(wide);                                \
    return finish;                                                  \
  }

#define SECOND_INT(N, space, name)                             \
  BUILTIN half##N name(half##N x, space int##N* second) {      \
    return convert_half##N(name(WIDE(N, x), (int##N*)second)); \
  }

#define TWO_RESULTS_OF(N, space)                                               \
  SECOND_HALF(N, space, sincos, first)                                         \
  SECOND_HALF(N, space, modf, first)                                           \
  SECOND_HALF(N, space, fract, first == 1 ? (half##N)0x1.ffcp-1h : first)      \
  SECOND_INT(N, space, frexp)                                                  \
  SECOND_INT(N, space, lgamma_r)                                               \
  BUILTIN half##N remquo(half##N x, half##N y, space int##N* quotient) {       \
    return convert_half##N(remquo(WIDE(N, x), WIDE(N, y), (int##N*)quotient)); \
  }

#define TWO_RESULTS(space, ...) FOR_SIZES(TWO_RESULTS_OF, space)

FOR_SPACES(TWO_RESULTS)

#define GEOMETRY(N)                                                                        \
  BUILTIN half dot(half##N x, half##N y) { return dot(WIDE(N, x), WIDE(N, y)); }           \
  BUILTIN half length(half##N x) { return length(WIDE(N, x)); }                            \
  BUILTIN half distance(half##N x, half##N y) { return distance(WIDE(N, x), WIDE(N, y)); } \
  IN_FLOAT_1(N, normalize)

GEOMETRY()
GEOMETRY(2)
GEOMETRY(3)
GEOMETRY(4)
IN_FLOAT_2(3, cross)
IN_FLOAT_2(4, cross)
