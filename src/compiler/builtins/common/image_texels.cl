// Between the bytes of a texel and its color, for each format in mem/image_format.cpp.

#include "images.h"
#include "overloads.h"

/// Adding this to a small float leaves the nearest integer in the low bits of the sum, and the
/// reverse works too. GPUs convert between the two kinds at a fraction of the speed.
#define ROUNDER 0x1.8p23f

#ifdef CLUTCH_NVPTX
#define LOAD_READ_ONLY(T, suffix, texel) __nvvm_ldg_##suffix((const T*)texel)
#elif defined(CLUTCH_AMDGCN)
#define LOAD_READ_ONLY(T, suffix, texel) *(constant T*)(ulong)texel
#else
#define LOAD_READ_ONLY(T, suffix, texel) *(global T*)texel
#endif

#define LOAD(T, suffix) (read_only_path ? LOAD_READ_ONLY(T, suffix, texel) : *(global T*)texel)

static uint4 load_bytes(global uchar* texel, uint format) {
  const bool read_only_path = __clutch_specialized() && (format & READ_ONLY) != 0;
  switch (size_log2(format)) {
    case 0:
      return (uint4)(LOAD(uchar, uc), 0, 0, 0);
    case 1:
      return (uint4)(LOAD(ushort, us), 0, 0, 0);
    case 2:
      return (uint4)(LOAD(uint, ui), 0, 0, 0);
    case 3:
      return (uint4)(LOAD(uint2, ui2), 0, 0);
    default:
      return LOAD(uint4, ui4);
  }
}

static void store_bytes(global uchar* texel, uint format, uint4 words) {
  switch (size_log2(format)) {
    case 0:
      *texel = words.x;
      break;
    case 1:
      *(global ushort*)texel = words.x;
      break;
    case 2:
      *(global uint*)texel = words.x;
      break;
    case 3:
      *(global uint2*)texel = words.xy;
      break;
    default:
      *(global uint4*)texel = words;
  }
}

#define TYPE_BIT(name) (1 << (CLK_##name - CLK_SNORM_INT8))
#define IS_TYPE(format, types) (((types) >> (channel_type(format) - CLK_SNORM_INT8) & 1) != 0)
#define SIGNED_INTEGERS (TYPE_BIT(SIGNED_INT8) | TYPE_BIT(SIGNED_INT16) | TYPE_BIT(SIGNED_INT32))
#define UNSIGNED_INTEGERS \
  (TYPE_BIT(UNSIGNED_INT8) | TYPE_BIT(UNSIGNED_INT16) | TYPE_BIT(UNSIGNED_INT32))
#define SNORMS (TYPE_BIT(SNORM_INT8) | TYPE_BIT(SNORM_INT16))
#define UNORMS (TYPE_BIT(UNORM_INT8) | TYPE_BIT(UNORM_INT16))

static uint channel_bits(uint format) {
  const uint words = TYPE_BIT(SIGNED_INT32) | TYPE_BIT(UNSIGNED_INT32) | TYPE_BIT(FLOAT);
  const uint bytes =
      TYPE_BIT(SNORM_INT8) | TYPE_BIT(UNORM_INT8) | TYPE_BIT(SIGNED_INT8) | TYPE_BIT(UNSIGNED_INT8);
  return IS_TYPE(format, words) ? 32 : IS_TYPE(format, bytes) ? 8 : 16;
}

static bool is_srgb(uint format) {
  return channel_order(format) == CLK_sRGBA || channel_order(format) == CLK_sBGRA;
}

static float4 bound(float4 x, float low, float high) {
  return __builtin_elementwise_min(__builtin_elementwise_max(x, (float4)low), (float4)high);
}

static float power(float x, float y) { return native_exp2(y * native_log2(x)); }

// Both are written so that 1 gives exactly 1.
static float from_srgb(float x) {
  return x <= 0.04045f ? x * (1 / 12.92f) : power((x - 1) * (1 / 1.055f) + 1, 2.4f);
}
static float to_srgb(float x) {
  return x < 0.0031308f ? x * 12.92f : (power(x, 1 / 2.4f) - 1) * 1.055f + 1;
}

/// Channels of 8 or 16 bits, each under the upper bits of `upper`.
static uint4 unpacked(uint2 words, uint bits, uint upper) {
#ifdef CLUTCH_NVPTX
  // One instruction for each, which ptxas does not find.
  if (upper != 0) {
    const uint4 from = bits == 8 ? words.xxxx : words.xxyy;
    const uint4 bytes =
        bits == 8 ? 0x7650 + (uint4)(0, 1, 2, 3) : 0x7610 + (uint4)(0, 0x22, 0, 0x22);
    return (uint4)(__nvvm_prmt(from.x, upper, bytes.x), __nvvm_prmt(from.y, upper, bytes.y),
                   __nvvm_prmt(from.z, upper, bytes.z), __nvvm_prmt(from.w, upper, bytes.w));
  }
#endif
  return upper | (bits == 8 ? words.xxxx >> (uint4)(0, 8, 16, 24) & 0xFFu
                            : words.xxyy >> (uint4)(0, 16, 0, 16) & 0xFFFFu);
}

static float4 from_unorm(uint2 words, uint bits) {
  const float step = bits == 8 ? 1.0f / UCHAR_MAX : 1.0f / USHRT_MAX;
  return __builtin_elementwise_fma(as_float4(unpacked(words, bits, as_uint(0x1p23f))), (float4)step,
                                   (float4)(-0x1p23f * step));
}

static float4 from_snorm(int4 channels, uint bits) {
  const float step = bits == 8 ? 1.0f / CHAR_MAX : 1.0f / SHRT_MAX;
  const float4 whole = as_float4(channels + as_int(ROUNDER)) - ROUNDER;
  return __builtin_elementwise_max(whole * step, (float4)-1);
}

uint4 __clutch_image_load(global uchar* texel, uint format, bool inside) {
  const uint4 loaded = load_bytes(texel, format);
  const uint4 words = inside ? loaded : (uint4)0;
  const uint bits = channel_bits(format);
  if (bits == 32) return words;

  const uint4 channels = unpacked(words.xy, bits, 0);
  if (IS_TYPE(format, UNSIGNED_INTEGERS)) return channels;
  if (IS_TYPE(format, UNORMS)) {
    const float4 c = from_unorm(words.xy, bits);
    if (!is_srgb(format)) return as_uint4(c);
    return as_uint4((float4)(from_srgb(c.x), from_srgb(c.y), from_srgb(c.z), c.w));
  }
  if (channel_type(format) == CLK_HALF_FLOAT) {
    return as_uint4(__builtin_convertvector(as_half4(words.xy), float4));
  }
  const int4 extended = as_int4(channels << (32 - bits)) >> (int)(32 - bits);
  return IS_TYPE(format, SNORMS) ? as_uint4(from_snorm(extended, bits)) : as_uint4(extended);
}

uint4 __clutch_image_color(uint4 channels, uint format) {
  const uint one = IS_TYPE(format, SIGNED_INTEGERS | UNSIGNED_INTEGERS) ? 1 : as_uint(1.0f);
  switch (channel_order(format)) {
    case CLK_RGBA:
    case CLK_sRGBA:
      return channels;
    case CLK_BGRA:
    case CLK_sBGRA:
      return channels.zyxw;
    case CLK_ARGB:
      return channels.yzwx;
    case CLK_ABGR:
      return channels.wzyx;
    case CLK_RG:
      return (uint4)(channels.xy, 0, one);
    case CLK_RA:
      return (uint4)(channels.x, 0, 0, channels.y);
    case CLK_A:
      return (uint4)(0, 0, 0, channels.x);
    case CLK_INTENSITY:
      return channels.xxxx;
    case CLK_LUMINANCE:
      return (uint4)(channels.xxx, one);
    default:
      return (uint4)(channels.x, 0, 0, one);
  }
}

static uint4 in_stored_order(uint4 color, uint format) {
  switch (channel_order(format)) {
    case CLK_BGRA:
    case CLK_sBGRA:
      return color.zyxw;
    case CLK_ARGB:
      return color.wxyz;
    case CLK_RA:
      return color.xwyz;
    case CLK_ABGR:
    case CLK_A:
      return color.wzyx;
    default:
      return color;
  }
}

/// Each result is in the low `bits` of its word.
static uint4 narrowed(uint4 channels, uint format, uint bits) {
  const int most = (1 << bits) - 1;
  if (IS_TYPE(format, UNSIGNED_INTEGERS)) return __builtin_elementwise_min(channels, (uint4)most);
  if (IS_TYPE(format, SIGNED_INTEGERS)) {
    const int4 capped = __builtin_elementwise_min(as_int4(channels), (int4)(most / 2));
    return as_uint4(__builtin_elementwise_max(capped, (int4)(-most / 2 - 1)));
  }
  float4 c = as_float4(channels);
  if (IS_TYPE(format, UNORMS)) {
    c = bound(c, 0, 1);
    if (is_srgb(format)) c = (float4)(to_srgb(c.x), to_srgb(c.y), to_srgb(c.z), c.w);
    return as_uint4(c * (float)most + ROUNDER);
  }
  if (IS_TYPE(format, SNORMS)) {
    return as_uint4(bound(c == c ? c : (float4)0, -1, 1) * (float)(most / 2) + ROUNDER);
  }
  return __builtin_convertvector(as_ushort4(__builtin_convertvector(c, half4)), uint4);
}

void __clutch_image_store(global uchar* texel, uint format, uint4 color) {
  uint4 words = in_stored_order(color, format);
  const uint bits = channel_bits(format);
  if (bits != 32) words = narrowed(words, format, bits);
  if (bits == 16) words.xy = as_uint2(__builtin_convertvector(words, ushort4));
  if (bits == 8) words.x = as_uint(__builtin_convertvector(words, uchar4));
  store_bytes(texel, format, words);
}
