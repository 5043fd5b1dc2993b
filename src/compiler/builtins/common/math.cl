// Math functions that libclc gets wrong at the edges, above all for float denormals.

#include <opencl-c.h>

#include "overloads.h"

#define WITH_INT_VECTOR(N, T, name) \
  BUILTIN T##N name(T##N x, int##N n) { BY_ELEMENT(N, T, name(x[i], n[i])) }
#define LDEXP_BY_SCALAR(N, T) \
  BUILTIN T##N ldexp(T##N x, int n) { return ldexp(x, (int##N)n); }

// A step down stops short of the denormals, so that only the last product rounds.
#define LDEXP(T, Bits, limits)                                                      \
  static T power_of_two_##T(int n) {                                                \
    return as_##T((Bits)(n + limits##_MAX_EXP - 1) << (limits##_MANT_DIG - 1));     \
  }                                                                                 \
  BUILTIN T ldexp(T x, int n) {                                                     \
    const int most = limits##_MAX_EXP - 1, least = limits##_MIN_EXP - 1;            \
    for (int i = 0; i < 2; ++i) {                                                   \
      const int step = n > most ? most : n < least ? least + limits##_MANT_DIG : 0; \
      x *= power_of_two_##T(step);                                                  \
      n -= step;                                                                    \
    }                                                                               \
    return x * power_of_two_##T(clamp(n, least, most));                             \
  }                                                                                 \
  FOR_VECTORS(WITH_INT_VECTOR, T, ldexp)                                            \
  FOR_VECTORS(LDEXP_BY_SCALAR, T)

LDEXP(float, uint, FLT)
LDEXP(double, ulong, DBL)

/// Whether powr has no value here, though pow has one.
#define NO_POWR(x, y) \
  (!(x >= 0) || isnan(y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y)))

BINARY(float, powr, NO_POWR(x, y) ? NAN : pow(fabs(x), y))
BINARY(double, powr, NO_POWR(x, y) ? NAN : pow(fabs(x), y))

// libclc's remquo is so long that a kernel with a wide vector of it takes seconds to build.
static double remainder_and_quotient(double x, double y, int* quotient) {
  // Only the quotient's low 7 bits are asked for, so the exact fmod can take away the rest.
  const double divisor = fabs(y), dividend = fmod(fabs(x), 128 * divisor);
  double count = rint(dividend / divisor);
  double rest = count == 0 ? dividend : fma(-count, divisor, dividend);
  // The division may have rounded to a half, and rint then to the wrong side.
  if (2 * fabs(rest) > divisor) {
    count += copysign(1.0, rest);
    rest -= copysign(divisor, rest);
  }
  const int bits = isnan(rest) ? 0 : (int)count & 127;
  *quotient = signbit(x) == signbit(y) ? bits : -bits;
  return signbit(x) ? -rest : rest;
}

#define DOUBLE_REMQUO_VECTOR(N, space)                                          \
  BUILTIN double##N remquo(double##N x, double##N y, space int##N* quotient) { \
    BY_ELEMENT(N, double, remainder_and_quotient(x[i], y[i], (int*)quotient + i)) \
  }
#define DOUBLE_REMQUO(space, ...)                                  \
  BUILTIN double remquo(double x, double y, space int* quotient) { \
    return remainder_and_quotient(x, y, quotient);                 \
  }                                                                \
  FOR_VECTORS(DOUBLE_REMQUO_VECTOR, space)

FOR_SPACES(DOUBLE_REMQUO)

// No float is a denormal double.

BUILTIN float rootn(float x, int n) { return rootn((double)x, n); }
FOR_VECTORS(WITH_INT_VECTOR, float, rootn)

#define REMQUO(N, space)                                                        \
  BUILTIN float##N remquo(float##N x, float##N y, space int##N* quotient) {     \
    return convert_float##N(                                                    \
        remquo(convert_double##N(x), convert_double##N(y), (int##N*)quotient)); \
  }
#define REMQUO_IN(space, ...) FOR_SIZES(REMQUO, space)

FOR_SPACES(REMQUO_IN)

// From here on, functions wrap libclc's own, which Builtins.cmake renames.

double __libclc_asinpi(double x);
double __libclc_atanpi(double x);

UNARY(double, asinpi, copysign(__libclc_asinpi(x), x))
UNARY(double, atanpi, copysign(__libclc_atanpi(x), x))

// The zero at an odd integer has the opposite sign.
#define TANPI(T)                                                             \
  T __libclc_tanpi_##T(T x);                                                 \
  UNARY(T, tanpi,                                                            \
        x - 2 * trunc(x * (T)0.5f) == copysign((T)1, x) ? copysign((T)0, -x) \
                                                        : __libclc_tanpi_##T(x))

TANPI(float)
TANPI(double)

#ifndef CLUTCH_LIBDEVICE
float __libclc_exp(float x);
float __libclc_exp2(float x);
double __libclc_pow(double x, double y);

UNARY(float, exp, __libclc_exp(x < -80 ? x + 32 : x) * (x < -80 ? 1.26641655e-14f : 1))
UNARY(float, exp2, __libclc_exp2(x < -120 ? x + 32 : x) * (x < -120 ? 0x1p-32f : 1))

// Every larger exponent gives the same result, and could overflow on the way.
BINARY(double, pow, __libclc_pow(x, fabs(y) > 0x1p64 ? copysign(0x1p64, y) : y))

// These index a table with their argument, which must fit an int. They overflow before 1000.
#define HYPERBOLIC(T, name)     \
  T __libclc_##name##_##T(T x); \
  UNARY(T, name, isnan(x) ? x : __libclc_##name##_##T(clamp(x, (T) - 1000, (T)1000)))

HYPERBOLIC(float, cosh)
HYPERBOLIC(double, cosh)
HYPERBOLIC(float, sinh)
HYPERBOLIC(double, sinh)

// The cosine's zeros are positive, and the sine's have the sign of x.
#define SINPI_AND_COSPI(T)                   \
  T __libclc_cospi_##T(T x);                 \
  T __libclc_sinpi_##T(T x);                 \
  UNARY(T, cospi, __libclc_cospi_##T(x) + 0) \
  UNARY(T, sinpi, x - trunc(x) == 0 ? copysign((T)0, x) : __libclc_sinpi_##T(x))

SINPI_AND_COSPI(float)
SINPI_AND_COSPI(double)

UNARY(float, erfc, erfc((double)x))
BINARY(float, fmod, fmod((double)x, (double)y))
BINARY(float, remainder, remainder((double)x, (double)y))
#endif
