// The saturating conversions from float and double. For a NaN, libclc's give poison and not zero.

#include "conversions.h"

#define SATURATE(To, From, intrinsic)                       \
  To saturate_##From##_to_##To(From) __asm__(intrinsic);    \
  CONVERT(To, From, _sat, saturate_##From##_to_##To(x))     \
  CONVERT(To, From, _sat_rtz, saturate_##From##_to_##To(x)) \
  ROUND_FIRST(To, From, _sat_rte, rint)                     \
  ROUND_FIRST(To, From, _sat_rtp, ceil)                     \
  ROUND_FIRST(To, From, _sat_rtn, floor)

#define ROUNDED(N, To, From, suffix, round) \
  BUILTIN To##N convert_##To##N##suffix(From##N x) { return convert_##To##N##_sat(round(x)); }
#define ROUND_FIRST(...) FOR_SIZES(ROUNDED, __VA_ARGS__)

#define SATURATE_TO(T, bits)                              \
  SATURATE(T, float, "llvm.fptosi.sat.i" #bits ".f32")    \
  SATURATE(T, double, "llvm.fptosi.sat.i" #bits ".f64")   \
  SATURATE(u##T, float, "llvm.fptoui.sat.i" #bits ".f32") \
  SATURATE(u##T, double, "llvm.fptoui.sat.i" #bits ".f64")

SATURATE_TO(char, 8)
SATURATE_TO(short, 16)
SATURATE_TO(int, 32)
SATURATE_TO(long, 64)
