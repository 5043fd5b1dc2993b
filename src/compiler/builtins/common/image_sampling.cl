// Addressing and filtering. Whatever the sampler and the coordinates, no read leaves the image:
// applications rely on that, although the specification does not promise it.

#include "images.h"

static uint addressing(uint sampler) { return sampler & 0xE; }

static int bound_index(int index, int size) {
  return __builtin_elementwise_max(__builtin_elementwise_min(index, size - 1), 0);
}

/// NaN becomes `low`.
static float bound(float x, float low, float high) {
  return __builtin_fminf(__builtin_fmaxf(x, low), high);
}

/// Whether an index has a texel's color, and not the border's.
static bool is_inside(uint sampler, int index, int size) {
  return addressing(sampler) != CLK_ADDRESS_CLAMP || (uint)index < (uint)size;
}

uint4 __clutch_image_fetch(global uchar* texels, uint format, uint2 pitch, int3 size, uint sampler,
                           int3 at) {
  const bool inside = is_inside(sampler, at.x, size.x) && is_inside(sampler, at.y, size.y) &&
                      is_inside(sampler, at.z, size.z);
  global uchar* texel = texel_address(texels, format, pitch, bound_index(at.x, size.x),
                                      bound_index(at.y, size.y), bound_index(at.z, size.z));
  return __clutch_image_color(__clutch_image_load(texel, format, inside), format);
}

/// The two texels along one axis that a point lies between. Their indices are within the image.
typedef struct {
  int index[2];
  bool inside[2];
  float weight[2];
} Pair;

static float in_texels(float x, int size, uint sampler) {
  if ((sampler & CLK_NORMALIZED_COORDS_TRUE) == 0) return x;
  if (addressing(sampler) == CLK_ADDRESS_REPEAT) x -= __builtin_floorf(x);
  if (addressing(sampler) == CLK_ADDRESS_MIRRORED_REPEAT) {
    x = __builtin_fabsf(x - 2 * __builtin_rintf(x * 0.5f));
  }
  return x * size;
}

static bool stops_at_edge(uint sampler) {
  return addressing(sampler) != CLK_ADDRESS_CLAMP && addressing(sampler) != CLK_ADDRESS_REPEAT;
}

/// Only the first of the pair is set.
static Pair nearest(float x, int size, uint sampler) {
  const float u = in_texels(x, size, sampler);
  if (stops_at_edge(sampler)) return (Pair){{(int)bound(u, 0, size - 1)}, {true}};
  int index = (int)__builtin_floorf(bound(u, -1, size));
  if (addressing(sampler) == CLK_ADDRESS_REPEAT && index == size) index = 0;
  return (Pair){{bound_index(index, size)}, {is_inside(sampler, index, size)}};
}

static Pair neighbours(float x, int size, uint sampler) {
  const bool stops = stops_at_edge(sampler);
  const float u = bound(in_texels(x, size, sampler) - 0.5f, stops ? 0 : -1, size - (stops ? 1 : 0));
  const float whole = __builtin_floorf(u);
  const int low = (int)whole;
  // Past the low edge the next texel is not selected, and a weight of zero would let its NaN in.
  const int high = stops && u == 0 ? low : low + 1;
  Pair pair = {{low, __builtin_elementwise_min(high, size - 1)},
               {is_inside(sampler, low, size), is_inside(sampler, high, size) && u > -1},
               {1 - (u - whole), u - whole}};
  if (stops) return pair;
  pair.index[0] = bound_index(low, size);
  if (addressing(sampler) == CLK_ADDRESS_REPEAT) {
    if (low < 0) pair.index[0] = size - 1;
    if (high >= size) pair.index[1] = 0;
  }
  return pair;
}

static Pair only(int index) { return (Pair){{index, index}, {true, true}, {1, 0}}; }

#ifdef CLUTCH_NVPTX
/// The share of a filtered color that comes from texels along one axis, and not from the border.
static float coverage(float u, int size) {
  return bound(__builtin_fminf(u, size - u) + 0.5f, 0, 1);
}

/// Linear filtering by the GPU's texture unit, whose weights have eight bits.
static float4 filter(ulong texture, int3 size, uint sampler, uint dimensions, float3 at) {
  const float u = in_texels(at.x, size.x, sampler);
  const float v = in_texels(at.y, size.y, sampler);
  const float w = in_texels(at.z, size.z, sampler);
  float r, g, b, a;
  if (dimensions == 3) {
    __asm__("tex.3d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];"
            : "=f"(r), "=f"(g), "=f"(b), "=f"(a)
            : "l"(texture), "f"(u), "f"(v), "f"(w));
  } else {
    __asm__("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
            : "=f"(r), "=f"(g), "=f"(b), "=f"(a)
            : "l"(texture), "f"(u), "f"(v));
  }
  const float4 channels = {r, g, b, a};
  if (addressing(sampler) != CLK_ADDRESS_CLAMP) return channels;
  const float share =
      coverage(u, size.x) * coverage(v, size.y) * (dimensions == 3 ? coverage(w, size.z) : 1);
  return share > 0 ? channels * share : (float4)0;
}
#endif

#define CORNER(i, j, k)                                                                      \
  __clutch_image_load(texel_address(texels, format, pitch, x.index[i], y.index[j], z.index[k]), \
                      format, x.inside[i] && y.inside[j] && z.inside[k])

#define ADD_CORNER(i, j, k)                                \
  sum = __builtin_elementwise_fma(as_float4(CORNER(i, j, k)), \
                                  (float4)(x.weight[i] * (y.weight[j] * z.weight[k])), sum)

uint4 __clutch_image_sample(global uchar* texels, uint format, uint2 pitch, int3 size, uint sampler,
                            uint dimensions, float3 at, uint texture) {
#ifdef CLUTCH_NVPTX
  if (__clutch_specialized() && (format & TEXTURE_OFFERED) != 0 &&
      (sampler & CLK_FILTER_LINEAR) != 0 && addressing(sampler) != CLK_ADDRESS_REPEAT) {
    return __clutch_image_color(as_uint4(filter(texture, size, sampler, dimensions, at)), format);
  }
#endif
  const Pair layer = only((int)bound(__builtin_rintf(at.z), 0, size.z - 1));
  if ((sampler & CLK_FILTER_LINEAR) == 0) {
    const Pair x = nearest(at.x, size.x, sampler);
    const Pair y = dimensions > 1 ? nearest(at.y, size.y, sampler) : only(0);
    const Pair z = dimensions > 2 ? nearest(at.z, size.z, sampler) : layer;
    return __clutch_image_color(CORNER(0, 0, 0), format);
  }

  const Pair x = neighbours(at.x, size.x, sampler);
  const Pair y = dimensions > 1 ? neighbours(at.y, size.y, sampler) : only(0);
  const Pair z = dimensions > 2 ? neighbours(at.z, size.z, sampler) : layer;
  float4 sum = -0.0f;
  ADD_CORNER(0, 0, 0);
  ADD_CORNER(1, 0, 0);
  if (dimensions > 1) {
    ADD_CORNER(0, 1, 0);
    ADD_CORNER(1, 1, 0);
  }
  if (dimensions > 2) {
    ADD_CORNER(0, 0, 1);
    ADD_CORNER(1, 0, 1);
    ADD_CORNER(0, 1, 1);
    ADD_CORNER(1, 1, 1);
  }
  return __clutch_image_color(as_uint4(sum), format);
}
