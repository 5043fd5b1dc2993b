#pragma once

// What the image functions share. A color is four words, which hold floats unless the image's
// channels are plain integers.

// The compiler replaces calls to these two.

/// A field of the ImageDescriptor (abi/image_descriptor.h) of the kernel's argument `image`.
__attribute__((const)) ulong __clutch_descriptor_field(ulong image, uint field);
/// Whether formats and samplers are constants.
__attribute__((const)) bool __clutch_specialized(void);

enum { ADDRESS, ROW_PITCH, SLICE_PITCH, WIDTH, HEIGHT, DEPTH, FORMAT, TEXTURE };

/// Added to a format, it says that the texels do not change while the kernel runs.
#define READ_ONLY 0x10000
/// As in abi/image_descriptor.h.
#define TEXTURE_OFFERED 0x20000

static inline uint channel_order(uint format) { return CLK_R + (format & 31); }
static inline uint channel_type(uint format) { return CLK_SNORM_INT8 + (format >> 5 & 31); }
static inline uint size_log2(uint format) { return format >> 10 & 7; }

static inline global uchar* texel_address(global uchar* texels, uint format, uint2 pitch, int x,
                                          int y, int z) {
  global uchar* slice = texels + ((ulong)(uint)z * pitch.y << size_log2(format));
  return slice + ((ulong)((uint)y * pitch.x + (uint)x) << size_log2(format));
}

// The compiler inlines functions whose names start with __clutch_image_ into specialised kernels,
// where little is left of them. Other kernels call them, and so are quick to compile.
#define SHARED __attribute__((noinline))

/// A texel's channels in their stored order, or zeros if it is not `inside`.
SHARED uint4 __clutch_image_load(global uchar* texel, uint format, bool inside);
/// From the stored order to red, green, blue and alpha.
SHARED uint4 __clutch_image_color(uint4 channels, uint format);
SHARED void __clutch_image_store(global uchar* texel, uint format, uint4 color);

/// The color at whole coordinates.
SHARED uint4 __clutch_image_fetch(global uchar* texels, uint format, uint2 pitch, int3 size,
                                  uint sampler, int3 at);
/// The color at a point. With fewer than three `dimensions`, `at.z` names a layer.
SHARED uint4 __clutch_image_sample(global uchar* texels, uint format, uint2 pitch, int3 size,
                                   uint sampler, uint dimensions, float3 at, uint texture);
