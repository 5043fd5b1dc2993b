#include "mem/image.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/align.h"

namespace clutch {
namespace {

ImageDescriptor describe(const ImageShape& shape) {
  const std::uint32_t size = texel_size(shape.format);
  const bool is_buffer = shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
  return {.row_pitch = static_cast<std::uint32_t>(is_buffer ? shape.width : shape.row_pitch / size),
          .slice_pitch = static_cast<std::uint32_t>(shape.slice_pitch / size),
          .width = static_cast<std::uint16_t>(is_buffer ? 0 : shape.width),
          .height = static_cast<std::uint16_t>(shape.height),
          .depth = static_cast<std::uint16_t>(shape.slices),
          .format = format_code(shape.format.image_channel_order,
                                shape.format.image_channel_data_type, std::countr_zero(size))};
}

/// Returns the shape with its rows padded so that a texture can read them. Returns nothing if the
/// image needs no padding, or cannot have any.
std::optional<ImageShape> padded_shape(Context& context, cl_mem_flags flags, ImageShape shape) {
  if ((flags & CL_MEM_USE_HOST_PTR) != 0 || shape.type != CL_MEM_OBJECT_IMAGE2D ||
      shape.row_pitch % texture_pitch_alignment == 0) {
    return std::nullopt;
  }
  shape.row_pitch = align_up(shape.extent().width, texture_pitch_alignment);
  shape.slice_pitch = shape.row_pitch * shape.height;
  const bool gains = std::ranges::any_of(
      context.devices(), [&](const Device* device) { return ImageTexture::suits(shape, *device); });
  return gains && shape.size() <= context.max_allocation() ? std::optional(shape) : std::nullopt;
}

/// A padded image gets no host copy to map in place, so that its maps have rows without padding.
AllocMode mode_of_padded(cl_mem_flags flags) {
  return (flags & CL_MEM_COPY_HOST_PTR) != 0 ? AllocMode::copy_in : AllocMode::classic;
}

}  // namespace

Image::Image(Context& context, cl_mem_flags flags, const ImageShape& declared, void* host_ptr,
             std::vector<cl_mem_properties> properties)
    : Image(context, flags, declared, padded_shape(context, flags, declared), host_ptr,
            std::move(properties)) {}

Image::Image(Context& context, cl_mem_flags flags, const ImageShape& declared,
             const std::optional<ImageShape>& padded, void* host_ptr,
             std::vector<cl_mem_properties> properties)
    : Buffer(context, flags, padded ? mode_of_padded(flags) : mode_for(flags),
             padded ? padded->size() : declared.span(), padded ? nullptr : host_ptr,
             std::move(properties)),
      declared_(declared),
      shape_(padded.value_or(declared)),
      is_padded_(padded.has_value()),
      descriptor_(describe(shape_)) {
  if (padded && host_ptr) {
    storage().copy_in(shape_.layout(), declared.layout().shifted(address_of(host_ptr)),
                      shape_.extent());
  }
  kind = object_kind;
}

Image::Image(Context& context, cl_mem_flags flags, const std::shared_ptr<Allocation>& allocation,
             const ImageShape& declared, std::vector<cl_mem_properties> properties)
    : Buffer(context, flags, allocation, allocation->bytes(), std::move(properties)),
      declared_(declared),
      shape_(declared),
      is_padded_(false),
      descriptor_(describe(shape_)) {
  kind = object_kind;
}

Image::Image(Buffer& parent, cl_mem_flags flags, const ImageShape& declared,
             std::vector<cl_mem_properties> properties)
    : Buffer(parent, flags,
             as_image(parent) ? parent.window()
                              : ByteRange{0, declared.span()}.shifted(parent.window().begin),
             std::move(properties)),
      declared_(declared),
      shape_(as_image(parent) ? as_image(parent)->shape().with_format(declared.format) : declared),
      is_padded_(as_image(parent) && as_image(parent)->is_padded()),
      descriptor_(describe(shape_)) {
  kind = object_kind;
}

ImageTexture& Image::texture_on(Device& device) const {
  const std::lock_guard lock(mutex_);
  for (ImageTexture& texture : textures_) {
    if (&texture.device() == &device) return texture;
  }
  return textures_.emplace_back(*this, device);
}

}  // namespace clutch
