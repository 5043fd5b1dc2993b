// The native_ and half_ functions, and rsqrt, on the special function unit.

#include "overloads.h"
#include "primitives.h"

UNARY(float, native_sin, __nvvm_sin_approx_ftz_f(x))
UNARY(float, native_cos, __nvvm_cos_approx_ftz_f(x))
UNARY(float, native_exp2, __nvvm_ex2_approx_ftz_f(x))
UNARY(float, native_log2, __nvvm_lg2_approx_ftz_f(x))
UNARY(float, native_sqrt, __nvvm_sqrt_approx_ftz_f(x))
UNARY(float, native_rsqrt, __nvvm_rsqrt_approx_ftz_f(x))
UNARY(float, native_recip, __nvvm_rcp_approx_ftz_f(x))
BINARY(float, native_divide, __nvvm_div_approx_ftz_f(x, y))

UNARY(float, native_tan, native_divide(native_sin(x), native_cos(x)))
UNARY(float, native_exp, native_exp2(x* M_LOG2E_F))
UNARY(float, native_exp10, native_exp2(x*(float)(M_LN10 / M_LN2)))
UNARY(float, native_log, native_log2(x) * M_LN2_F)
UNARY(float, native_log10, native_log2(x) * (float)(M_LN2 / M_LN10))
BINARY(float, native_powr, native_exp2(y* native_log2(x)))

UNARY(float, rsqrt, __clutch_flush_denormals() ? native_rsqrt(x) : __nvvm_rsqrt_approx_f(x))

// These may flush denormals, and be off by 8192 ulp.
UNARY(float, half_exp, native_exp(x))
UNARY(float, half_exp2, native_exp2(x))
UNARY(float, half_exp10, native_exp10(x))
UNARY(float, half_rsqrt, rsqrt(x))

// The unit's error in these is absolute, so it is too large near their zeros.
UNARY(float, half_sin, sin(x))
UNARY(float, half_cos, cos(x))
UNARY(float, half_tan, tan(x))
UNARY(float, half_log, log(x))
UNARY(float, half_log2, log2(x))
UNARY(float, half_log10, log10(x))
