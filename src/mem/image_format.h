#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "device/texture.h"

/// The image formats, which are the same on every device and for every kind of access.
namespace clutch {

/// Whether the specification defines the format, supported or not.
bool is_valid_format(cl_image_format format);
bool is_supported_format(cl_image_format format, cl_mem_object_type image_type);
std::vector<cl_image_format> supported_formats(cl_mem_object_type image_type);

/// The size of a texel in bytes. The format must be supported.
std::uint32_t texel_size(cl_image_format format);

std::uint32_t channel_count(cl_image_format format);

/// Returns a TextureSource with only its channel fields set, or nothing if the hardware cannot
/// filter the format accurately enough.
std::optional<TextureSource> texture_format(cl_image_format format);

/// Converts a color, as clEnqueueFillImage takes it, to the texel that write_image would store.
std::vector<std::byte> texel_of(const void* color, cl_image_format format);

}  // namespace clutch
