// Math functions from NVIDIA's libdevice, which are several times as fast as libclc's. Those left
// to libclc are ones whose special cases or accuracy differ between CUDA and OpenCL.

#include "overloads.h"
#include "primitives.h"

#define DOUBLE_UNARY(name)    \
  double __nv_##name(double); \
  UNARY(double, name, __nv_##name(x))

#define LIBDEVICE_UNARY(name)           \
  float __nv_##name##f(float);          \
  UNARY(float, name, __nv_##name##f(x)) \
  DOUBLE_UNARY(name)

/// Relaxed math allows the native_ function for a float.
#define RELAXABLE_UNARY(name)                                                        \
  float __nv_##name##f(float);                                                       \
  UNARY(float, name, __clutch_relaxed_math() ? native_##name(x) : __nv_##name##f(x)) \
  DOUBLE_UNARY(name)

#define LIBDEVICE_BINARY(name)              \
  float __nv_##name##f(float, float);       \
  double __nv_##name(double, double);       \
  BINARY(float, name, __nv_##name##f(x, y)) \
  BINARY(double, name, __nv_##name(x, y))

RELAXABLE_UNARY(cos)
RELAXABLE_UNARY(exp)
RELAXABLE_UNARY(exp10)
RELAXABLE_UNARY(exp2)
RELAXABLE_UNARY(log)
RELAXABLE_UNARY(log2)
RELAXABLE_UNARY(sin)
RELAXABLE_UNARY(tan)

LIBDEVICE_UNARY(acos)
LIBDEVICE_UNARY(acosh)
LIBDEVICE_UNARY(asin)
LIBDEVICE_UNARY(asinh)
LIBDEVICE_UNARY(atan)
LIBDEVICE_UNARY(atanh)
LIBDEVICE_UNARY(cbrt)
LIBDEVICE_UNARY(cosh)
LIBDEVICE_UNARY(cospi)
LIBDEVICE_UNARY(erf)
LIBDEVICE_UNARY(erfc)
LIBDEVICE_UNARY(expm1)
LIBDEVICE_UNARY(lgamma)
LIBDEVICE_UNARY(log10)
LIBDEVICE_UNARY(log1p)
LIBDEVICE_UNARY(sinh)
LIBDEVICE_UNARY(sinpi)
LIBDEVICE_UNARY(tanh)
LIBDEVICE_UNARY(tgamma)

DOUBLE_UNARY(rsqrt)

LIBDEVICE_BINARY(atan2)
LIBDEVICE_BINARY(fmod)
LIBDEVICE_BINARY(pow)
LIBDEVICE_BINARY(remainder)

// The double one overflows when its result is near the largest.
float __nv_hypotf(float, float);
BINARY(float, hypot, __nv_hypotf(x, y))

void __nv_sincosf(float, float*, float*);
void __nv_sincos(double, double*, double*);

BUILTIN static float sine_and_cosine(float x, float* cosine) {
  if (__clutch_relaxed_math()) {
    *cosine = native_cos(x);
    return native_sin(x);
  }
  float sine;
  __nv_sincosf(x, &sine, cosine);
  return sine;
}

BUILTIN static double sine_and_cosine(double x, double* cosine) {
  double sine;
  __nv_sincos(x, &sine, cosine);
  return sine;
}

#define SINCOS_VECTOR(N, T, space)                       \
  BUILTIN T##N sincos(T##N x, space T##N* cosine) {      \
    BY_ELEMENT(N, T, sincos(x[i], (space T*)cosine + i)) \
  }

#define SINCOS(T, space)                                                            \
  BUILTIN T sincos(T x, space T* cosine) { return sine_and_cosine(x, (T*)cosine); } \
  FOR_VECTORS(SINCOS_VECTOR, T, space)

SINCOS(float, generic)
SINCOS(float, global)
SINCOS(float, local)
SINCOS(double, generic)
SINCOS(double, global)
SINCOS(double, local)
