#pragma once

#include <cstdint>

/// How images and samplers are laid out in the parameter block. builtins/images.h reads them.
namespace clutch {

/// The descriptor is small because a kernel may take 256 images. The layers of an array are slices,
/// and an unused size is 1. A slice has at most 2^31 texels.
struct ImageDescriptor {
  std::uint64_t address;
  /// Both pitches are in texels. The row pitch of a 1D image buffer is also its width, which may
  /// need 32 bits.
  std::uint32_t row_pitch;
  std::uint32_t slice_pitch;
  std::uint16_t width;
  std::uint16_t height;
  std::uint16_t depth;
  /// The image's format_code(). Code that is built for one format finds the image's texture handle
  /// here instead.
  std::uint16_t format;
};

/// Packs a format: five bits for the channel order, counted from CL_R; five for the channel type,
/// counted from CL_SNORM_INT8; and the rest for the logarithm of a texel's size.
constexpr std::uint16_t format_code(std::uint32_t order, std::uint32_t type,
                                    std::uint32_t size_log2) {
  return (order - 0x10B0) | (type - 0x10D0) << 5 | size_log2 << 10;
}

/// A Specialization adds this flag to a format if the image can come with a texture. The texture
/// filters linearly, takes coordinates in texels, and clamps to the edge.
constexpr std::uint32_t texture_offered = 0x20000;

/// The descriptor has room for the low 16 bits of a texture's handle. The rest, which are nearly
/// always zero, are added to the format in a Specialization, shifted left by this much.
constexpr unsigned texture_high_shift = 18;

/// A sampler is passed as OpenCL C's CLK_ constants, combined as a program would combine them.
using SamplerBits = std::uint32_t;
/// CLK_FILTER_LINEAR.
constexpr SamplerBits linear_filter = 0x20;

}  // namespace clutch
