#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <list>
#include <mutex>
#include <optional>
#include <vector>

#include "abi/image_descriptor.h"
#include "device/interop.h"
#include "mem/buffer.h"
#include "mem/image_format.h"
#include "mem/image_texture.h"
#include "mem/transfer.h"

namespace clutch {

/// The largest sizes, in texels, on every device.
namespace image_limits {
constexpr std::uint64_t side_2d = 32768;
constexpr std::uint64_t side_3d = 16384;
constexpr std::uint64_t layers = 2048;
constexpr std::uint64_t buffer_width = std::uint64_t{1} << 28;
/// The most texels in a slice, with its padding. The limit lets kernels index a slice in 32 bits.
constexpr std::uint64_t slice = std::uint64_t{1} << 31;

/// The most texels along any axis but an array's layers.
constexpr std::uint64_t side_of(cl_mem_object_type type) {
  if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER) return buffer_width;
  return type == CL_MEM_OBJECT_IMAGE3D ? side_3d : side_2d;
}

}  // namespace image_limits

/// How an image's texels lie in its bytes. The layers of an array are its slices, and an unused
/// size is 1.
struct ImageShape {
  cl_mem_object_type type;
  cl_image_format format;
  std::uint64_t width;
  std::uint64_t height;
  std::uint64_t slices;
  /// Both pitches are in bytes.
  std::uint64_t row_pitch;
  std::uint64_t slice_pitch;

  bool is_array() const {
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  }
  bool has_height() const {
    return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
           type == CL_MEM_OBJECT_IMAGE3D;
  }
  bool has_slices() const { return is_array() || type == CL_MEM_OBJECT_IMAGE3D; }

  ImageShape with_format(cl_image_format other) const {
    ImageShape shape = *this;
    shape.format = other;
    return shape;
  }

  Layout layout() const { return {0, row_pitch, slice_pitch}; }
  Extent extent() const { return {width * texel_size(format), height, slices}; }
  Texels texels() const {
    return {texel_size(format), width, height, slices, row_pitch, slice_pitch};
  }
  /// The size in bytes, with all padding.
  std::uint64_t size() const { return slice_pitch * slices; }
  /// The number of bytes up to the end of the last texel. The application's memory may end there.
  std::uint64_t span() const { return layout().span(extent()).size(); }
};

/// A buffer whose bytes have a shape. Its handle has a kind of its own, so that the calls for
/// buffers refuse it. Any thread may use it. The ICD has checked the arguments of its constructors.
class Image final : public Buffer {
 public:
  static constexpr ObjectKind object_kind = ObjectKind::image;

  Image(Context& context, cl_mem_flags flags, const ImageShape& declared, void* host_ptr,
        std::vector<cl_mem_properties> properties);
  /// An image over all of an allocation.
  Image(Context& context, cl_mem_flags flags, const std::shared_ptr<Allocation>& allocation,
        const ImageShape& declared, std::vector<cl_mem_properties> properties);
  /// A view of the first bytes of a buffer or of another image.
  Image(Buffer& parent, cl_mem_flags flags, const ImageShape& declared,
        std::vector<cl_mem_properties> properties);

  /// How the texels are stored. In memory that Clutch owns, rows are padded if a texture needs
  /// that.
  const ImageShape& shape() const { return shape_; }
  /// The shape with the application's pitches, which is what queries report.
  const ImageShape& declared_shape() const { return declared_; }
  /// Whether the bytes between rows are Clutch's own padding, which a command may overwrite.
  bool is_padded() const { return is_padded_; }
  /// The descriptor that a kernel is given, with no address filled in.
  const ImageDescriptor& descriptor() const { return descriptor_; }
  /// Returns the image's texture on a device, and creates it at the first call.
  /// ImageTexture::suits() must hold.
  ImageTexture& texture_on(Device& device) const;

 private:
  Image(Context& context, cl_mem_flags flags, const ImageShape& declared,
        const std::optional<ImageShape>& padded, void* host_ptr,
        std::vector<cl_mem_properties> properties);

  const ImageShape declared_;
  const ImageShape shape_;
  const bool is_padded_;
  const ImageDescriptor descriptor_;
  mutable std::mutex mutex_;
  mutable std::list<ImageTexture> textures_;
};

/// Null for a plain buffer.
inline const Image* as_image(const Buffer& memory) {
  const bool is_image = memory.kind.load(std::memory_order_relaxed) == Image::object_kind;
  return is_image ? static_cast<const Image*>(&memory) : nullptr;
}

inline bool is_volume(const Buffer& memory) {
  const Image* image = as_image(memory);
  return image && image->shape().type == CL_MEM_OBJECT_IMAGE3D;
}

}  // namespace clutch
