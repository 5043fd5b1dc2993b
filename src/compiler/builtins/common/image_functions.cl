// The overloads of read_image, write_image and get_image. Each gathers its image's descriptor, and
// puts its coordinates in the order x, y, and slice or layer.

#include "images.h"
#include "overloads.h"

/// Clang makes a sampler from its constant with this.
constant void* __translate_sampler_initializer(uint bits) { return (constant void*)(ulong)bits; }

#define FIELD(field) __clutch_descriptor_field(__builtin_astype(image, ulong), field)
#define TEXELS (global uchar*)FIELD(ADDRESS)
#define PITCH (uint2)(FIELD(ROW_PITCH), FIELD(SLICE_PITCH))
#define SAMPLER (uint) __builtin_astype(sampler, ulong)

// By the kind of image: its size, and its coordinates as three of type T.
#define SIZE_1d (int3)(FIELD(WIDTH), 1, 1)
#define SIZE_1d_buffer (int3)(FIELD(ROW_PITCH), 1, 1)
#define SIZE_1d_array (int3)(FIELD(WIDTH), 1, FIELD(DEPTH))
#define SIZE_2d (int3)(FIELD(WIDTH), FIELD(HEIGHT), 1)
#define SIZE_2d_array (int3)(FIELD(WIDTH), FIELD(HEIGHT), FIELD(DEPTH))
#define SIZE_3d SIZE_2d_array

#define AT_1d(T) (T##3)(at, 0, 0)
#define AT_1d_buffer AT_1d
#define AT_1d_array(T) (T##3)(at.x, 0, at.y)
#define AT_2d(T) (T##3)(at, 0)
#define AT_2d_array(T) at.xyz
#define AT_3d AT_2d_array

// By a function's suffix: the type of its colors, and their conversions from and to four words.
#define COLOR_f float4
#define COLOR_i int4
#define COLOR_ui uint4
#define COLOR_h half4
#define COLOR_f_depth float
#define FROM_f as_float4
#define FROM_i as_int4
#define FROM_ui as_uint4
#define FROM_h(words) __builtin_convertvector(as_float4(words), half4)
#define FROM_f_depth(words) as_float((words).x)
#define TO_f as_uint4
#define TO_i as_uint4
#define TO_ui as_uint4
#define TO_h(color) as_uint4(__builtin_convertvector(color, float4))
#define TO_f_depth(color) (uint4) as_uint(color)

/// A layer is never the border.
static int3 in_layers(int3 at, int3 size, uint dimensions) {
  if (dimensions < 3) {
    at.z = __builtin_elementwise_max(__builtin_elementwise_min(at.z, size.z - 1), 0);
  }
  return at;
}

/// A write outside the image is dropped.
static void write(global uchar* texels, uint format, uint2 pitch, int3 size, int3 at, uint4 color) {
  if ((uint)at.x < (uint)size.x && (uint)at.y < (uint)size.y && (uint)at.z < (uint)size.z) {
    __clutch_image_store(texel_address(texels, format, pitch, at.x, at.y, at.z), format, color);
  }
}

// In these, `N` is the number of coordinates, and `depth` is empty or `_depth`.

#define READ(suffix, depth, kind, N, access, promise)                                             \
  BUILTIN COLOR_##suffix##depth read_image##suffix(access image##kind##depth##_t image,           \
                                                   int##N at) {                                   \
    return FROM_##suffix##depth(__clutch_image_fetch(TEXELS, FIELD(FORMAT) | promise, PITCH,      \
                                                     SIZE_##kind, CLK_ADDRESS_NONE, AT_##kind(int))); \
  }

#define WRITE(suffix, depth, kind, N, access)                                         \
  BUILTIN void write_image##suffix(access image##kind##depth##_t image, int##N at,    \
                                   COLOR_##suffix##depth color) {                     \
    write(TEXELS, FIELD(FORMAT), PITCH, SIZE_##kind, AT_##kind(int), TO_##suffix##depth(color)); \
  }

#define UNSAMPLED(suffix, depth, kind, N)            \
  READ(suffix, depth, kind, N, read_only, READ_ONLY) \
  READ(suffix, depth, kind, N, read_write, 0)        \
  WRITE(suffix, depth, kind, N, write_only)          \
  WRITE(suffix, depth, kind, N, read_write)

#define SAMPLED(suffix, depth, kind, N, dimensions, access, promise, texture)                 \
  BUILTIN COLOR_##suffix##depth read_image##suffix(access image##kind##depth##_t image,       \
                                                   sampler_t sampler, int##N at) {            \
    return FROM_##suffix##depth(                                                              \
        __clutch_image_fetch(TEXELS, FIELD(FORMAT) | promise, PITCH, SIZE_##kind, SAMPLER,    \
                             in_layers(AT_##kind(int), SIZE_##kind, dimensions)));            \
  }                                                                                           \
  BUILTIN COLOR_##suffix##depth read_image##suffix(access image##kind##depth##_t image,       \
                                                   sampler_t sampler, float##N at) {          \
    return FROM_##suffix##depth(__clutch_image_sample(TEXELS, FIELD(FORMAT) | promise, PITCH, \
                                                      SIZE_##kind, SAMPLER, dimensions,       \
                                                      AT_##kind(float), texture));            \
  }

// NVIDIA's compiler also samples a read_write image. The texture unit would not see its writes.
#define ACCESSES(suffix, depth, kind, N, dimensions)                                \
  UNSAMPLED(suffix, depth, kind, N)                                                 \
  SAMPLED(suffix, depth, kind, N, dimensions, read_only, READ_ONLY, FIELD(TEXTURE)) \
  SAMPLED(suffix, depth, kind, N, dimensions, read_write, 0, 0)

#define FOR_SUFFIXES(M, ...) \
  M(f, , __VA_ARGS__) M(i, , __VA_ARGS__) M(ui, , __VA_ARGS__) M(h, , __VA_ARGS__)

FOR_SUFFIXES(UNSAMPLED, 1d_buffer, )
FOR_SUFFIXES(ACCESSES, 1d, , 1)
FOR_SUFFIXES(ACCESSES, 1d_array, 2, 1)
FOR_SUFFIXES(ACCESSES, 2d, 2, 2)
FOR_SUFFIXES(ACCESSES, 2d_array, 4, 2)
FOR_SUFFIXES(ACCESSES, 3d, 4, 3)
ACCESSES(f, _depth, 2d, 2, 2)
ACCESSES(f, _depth, 2d_array, 4, 2)

#define QUERY(type, T, name, answer)                                     \
  BUILTIN T get_image_##name(read_only type image) { return answer; }  \
  BUILTIN T get_image_##name(write_only type image) { return answer; } \
  BUILTIN T get_image_##name(read_write type image) { return answer; }

#define QUERIES(type, width_field)                                 \
  QUERY(type, int, width, FIELD(width_field))                      \
  QUERY(type, int, channel_order, channel_order(FIELD(FORMAT)))    \
  QUERY(type, int, channel_data_type, channel_type(FIELD(FORMAT)))

#define QUERIES_2D(type)                   \
  QUERIES(type, WIDTH)                     \
  QUERY(type, int, height, FIELD(HEIGHT)) \
  QUERY(type, int2, dim, (SIZE_2d).xy)

QUERIES(image1d_t, WIDTH)
QUERIES(image1d_buffer_t, ROW_PITCH)
QUERIES(image1d_array_t, WIDTH)
QUERIES_2D(image2d_t)
QUERIES_2D(image2d_depth_t)
QUERIES_2D(image2d_array_t)
QUERIES_2D(image2d_array_depth_t)
QUERIES(image3d_t, WIDTH)
QUERY(image1d_array_t, size_t, array_size, FIELD(DEPTH))
QUERY(image2d_array_t, size_t, array_size, FIELD(DEPTH))
QUERY(image2d_array_depth_t, size_t, array_size, FIELD(DEPTH))
QUERY(image3d_t, int, height, FIELD(HEIGHT))
QUERY(image3d_t, int, depth, FIELD(DEPTH))
QUERY(image3d_t, int4, dim, (int4)(SIZE_3d, 0))
