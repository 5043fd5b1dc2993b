#include "mem/image.h"

#include <bit>
#include <utility>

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

}  // namespace

Image::Image(Context& context, cl_mem_flags flags, const ImageShape& shape, void* host_ptr,
             std::vector<cl_mem_properties> properties)
    : Buffer(context, flags, shape.span(), host_ptr, std::move(properties)),
      shape_(shape),
      descriptor_(describe(shape)) {
  kind = object_kind;
}

Image::Image(Buffer& parent, cl_mem_flags flags, const ImageShape& shape,
             std::vector<cl_mem_properties> properties)
    : Buffer(parent, flags, ByteRange{0, shape.span()}.shifted(parent.window().begin),
             std::move(properties)),
      shape_(shape),
      descriptor_(describe(shape)) {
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
