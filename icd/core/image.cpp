#include "mem/image.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "boundary/image_handles.h"
#include "boundary/info.h"
#include "core/memory_flags.h"
#include "core/memory_properties.h"
#include "core/pointers.h"

namespace clutch::api {
namespace {

bool is_image_type(cl_mem_object_type type) {
  return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

std::uint64_t checked_size(const char* name, std::uint64_t size, std::uint64_t limit) {
  require(size >= 1 && size <= limit, CL_INVALID_IMAGE_SIZE, "the {} is {}, and not from 1 to {}",
          name, size, limit);
  return size;
}

/// Checks the format and the descriptor, and returns a shape whose pitches are not yet set.
ImageShape checked_sizes(const cl_image_format* format, const cl_image_desc* description) {
  require(format != nullptr, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is null");
  const auto [order, channel_type] = *format;
  require(is_valid_format(*format), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "order {:#x} with type {:#x} is not an image format", order, channel_type);
  require(description != nullptr, CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is null");
  const cl_mem_object_type type = description->image_type;
  require(is_image_type(type), CL_INVALID_IMAGE_DESCRIPTOR, "{:#x} is not an image type", type);
  require(description->num_mip_levels == 0 && description->num_samples == 0,
          CL_INVALID_IMAGE_DESCRIPTOR, "num_mip_levels and num_samples must be 0");
  require(is_supported_format(*format, type), CL_IMAGE_FORMAT_NOT_SUPPORTED,
          "images of this type cannot have order {:#x} with type {:#x}", order, channel_type);

  const std::uint64_t side = image_limits::side_of(type);
  ImageShape shape{type, *format, checked_size("width", description->image_width, side), 1, 1};
  if (shape.has_height()) shape.height = checked_size("height", description->image_height, side);
  if (shape.is_array()) {
    shape.slices = checked_size("array size", description->image_array_size, image_limits::layers);
  } else if (shape.has_slices()) {
    shape.slices = checked_size("depth", description->image_depth, side);
  }
  return shape;
}

/// Checks a pitch, and replaces a pitch of zero with `least`.
std::uint64_t checked_pitch(const char* name, std::uint64_t pitch, std::uint64_t least,
                            std::uint64_t step) {
  require(pitch == 0 || (pitch >= least && pitch % step == 0), CL_INVALID_IMAGE_DESCRIPTOR,
          "the {} pitch {} must be at least {}, and a multiple of {}", name, pitch, least, step);
  return std::max(pitch, least);
}

void set_pitches(ImageShape& shape, std::uint64_t row_pitch, std::uint64_t slice_pitch) {
  const std::uint64_t texel = texel_size(shape.format);
  const std::uint64_t largest = image_limits::slice * texel;
  shape.row_pitch = checked_pitch("row", row_pitch, shape.width * texel, texel);
  require(shape.row_pitch <= largest / shape.height && slice_pitch <= largest,
          CL_INVALID_IMAGE_SIZE, "with these pitches a slice has more than {} bytes", largest);
  shape.slice_pitch =
      checked_pitch("slice", slice_pitch, shape.row_pitch * shape.height, shape.row_pitch);
}

/// Follows the specification's table "Compatible Image Channel Orders", for the supported orders.
bool are_compatible_orders(cl_channel_order view, cl_channel_order original) {
  using Orders = std::pair<cl_channel_order, cl_channel_order>;
  constexpr std::array pairs = std::to_array<Orders>({{CL_sRGBA, CL_RGBA},
                                                      {CL_RGBA, CL_sRGBA},
                                                      {CL_sBGRA, CL_BGRA},
                                                      {CL_BGRA, CL_sBGRA},
                                                      {CL_DEPTH, CL_R}});
  return view == original || std::ranges::count(pairs, Orders(view, original)) != 0;
}

void check_view_of_image(ImageShape& shape, std::uint64_t row_pitch, const ImageShape& original) {
  require(shape.type == CL_MEM_OBJECT_IMAGE2D && original.type == shape.type &&
              original.width == shape.width && original.height == shape.height &&
              (row_pitch == 0 || row_pitch == original.row_pitch),
          CL_INVALID_IMAGE_DESCRIPTOR, "a view of an image must be 2D, with the same sizes");
  require(shape.format.image_channel_data_type == original.format.image_channel_data_type &&
              are_compatible_orders(shape.format.image_channel_order,
                                    original.format.image_channel_order),
          CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format does not suit the other image's");
  set_pitches(shape, original.row_pitch, 0);
}

void check_view_of_buffer(ImageShape& shape, std::uint64_t row_pitch, const Buffer& buffer) {
  require(shape.type == CL_MEM_OBJECT_IMAGE2D || shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER,
          CL_INVALID_IMAGE_DESCRIPTOR, "an image of type {:#x} cannot be made from a buffer",
          shape.type);
  const std::uint64_t texel = texel_size(shape.format);
  require(row_pitch % texel == 0 && buffer.fixed_address() % texel == 0,
          CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "the buffer's address and the row pitch must be multiples of a texel's {} bytes", texel);
  set_pitches(shape, row_pitch, 0);
  const std::uint64_t needed = shape.has_height() ? shape.slice_pitch : shape.span();
  require(needed <= buffer.size(), CL_INVALID_IMAGE_SIZE,
          "the image needs {} bytes, and the buffer has {}", needed, buffer.size());
}

cl_mem create(cl_context context_handle, const cl_mem_properties* given_properties,
              cl_mem_flags given_flags, const cl_image_format* format,
              const cl_image_desc* description, void* host_ptr) {
  Context& context = unwrap(context_handle);
  const MemoryProperties checked(context, given_properties, MemoryProperties::Of::image);
  std::vector<cl_mem_properties> properties = checked.list();
  // This flag is only for clGetSupportedImageFormats, but applications pass it here too.
  given_flags &= ~cl_mem_flags{CL_MEM_KERNEL_READ_AND_WRITE};
  const cl_mem_flags flags = checked_memory_flags(given_flags);
  ImageShape shape = checked_sizes(format, description);
  const std::uint64_t row_pitch = description->image_row_pitch;

  if (description->mem_object || shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    require(!checked.imports(), CL_INVALID_IMAGE_DESCRIPTOR,
            "an image of another memory object cannot import memory too");
    Buffer& parent = unwrap_memory(description->mem_object, CL_INVALID_IMAGE_DESCRIPTOR);
    require(&parent.context() == &context, CL_INVALID_IMAGE_DESCRIPTOR,
            "mem_object belongs to another context");
    require(!parent.is_immutable() || (flags & CL_MEM_IMMUTABLE_EXT) != 0, CL_INVALID_VALUE,
            "an image of an immutable object needs CL_MEM_IMMUTABLE_EXT");
    const cl_mem_flags all_flags = inherited_flags(parent.flags(), given_flags);
    check_host_pointer(0, host_ptr);
    if (const Image* original = as_image(parent)) {
      check_view_of_image(shape, row_pitch, original->declared_shape());
    } else {
      check_view_of_buffer(shape, row_pitch, parent);
    }
    return hand_over(make_ref<Image>(parent, all_flags, shape, std::move(properties)));
  }

  (checked.imports() ? MemoryProperties::check_import : check_host_pointer)(flags, host_ptr);
  const std::uint64_t slice_pitch = shape.has_slices() ? description->image_slice_pitch : 0;
  require(host_ptr || checked.imports() || (row_pitch == 0 && slice_pitch == 0),
          CL_INVALID_IMAGE_DESCRIPTOR, "the pitches must be 0 where host_ptr is null");
  set_pitches(shape, row_pitch, slice_pitch);
  const std::uint64_t largest = context.max_allocation();
  require(shape.span() <= largest, CL_INVALID_IMAGE_SIZE,
          "the image takes {} bytes, and the largest allocation is {}", shape.span(), largest);
  if (checked.imports() && row_pitch == 0 && slice_pitch == 0) {
    return checked.import_tiled(
        make_ref<Image>(context, flags, shape, nullptr, std::move(properties)));
  }
  if (checked.imports()) {
    return checked.finish_import(make_ref<Image>(context, flags, checked.import(shape.span()),
                                                 shape, std::move(properties)));
  }
  update_mirror_for_image(context, host_ptr, shape.span());
  return hand_over(make_ref<Image>(context, flags, shape, host_ptr, std::move(properties)));
}

/// Implements clCreateImage2D and clCreateImage3D. They take no descriptor, so they report any bad
/// size or pitch as CL_INVALID_IMAGE_SIZE.
cl_mem create_by_sizes(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       const cl_image_desc& description, void* host_ptr) {
  try {
    return create(context, nullptr, flags, format, &description, host_ptr);
  } catch (const Error& error) {
    if (error.code() != CL_INVALID_IMAGE_DESCRIPTOR) throw;
    throw Error(CL_INVALID_IMAGE_SIZE, error.what());
  }
}

void answer(const Image& image, cl_image_info name, const InfoReply& reply) {
  const ImageShape& shape = image.declared_shape();
  switch (name) {
    case CL_IMAGE_FORMAT:
      return reply.value<cl_image_format>(shape.format);
    case CL_IMAGE_ELEMENT_SIZE:
      return reply.value<size_t>(texel_size(shape.format));
    case CL_IMAGE_ROW_PITCH:
      return reply.value<size_t>(shape.row_pitch);
    case CL_IMAGE_SLICE_PITCH:
      return reply.value<size_t>(shape.has_slices() ? shape.slice_pitch : 0);
    case CL_IMAGE_WIDTH:
      return reply.value<size_t>(shape.width);
    case CL_IMAGE_HEIGHT:
      return reply.value<size_t>(shape.has_height() ? shape.height : 0);
    case CL_IMAGE_DEPTH:
      return reply.value<size_t>(shape.type == CL_MEM_OBJECT_IMAGE3D ? shape.slices : 0);
    case CL_IMAGE_ARRAY_SIZE:
      return reply.value<size_t>(shape.is_array() ? shape.slices : 0);
    case CL_IMAGE_BUFFER: {
      Buffer* parent = image.parent();
      return reply.value<cl_mem>(parent && !as_image(*parent) ? wrap(parent) : nullptr);
    }
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
      return reply.value<cl_uint>(0);
    default:
      fail_unknown_query(name);
  }
}

}  // namespace

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                     const cl_image_desc* description, void* host_ptr, cl_int* error) {
  return guarded(error,
                 [&] { return create(context, nullptr, flags, format, description, host_ptr); });
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties* properties,
                                   cl_mem_flags flags, const cl_image_format* format,
                                   const cl_image_desc* description, void* host_ptr,
                                   cl_int* error) {
  return guarded(error,
                 [&] { return create(context, properties, flags, format, description, host_ptr); });
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       size_t width, size_t height, size_t row_pitch, void* host_ptr,
                       cl_int* error) {
  return guarded(error, [&] {
    return create_by_sizes(context, flags, format,
                           {CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, row_pitch}, host_ptr);
  });
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       size_t width, size_t height, size_t depth, size_t row_pitch,
                       size_t slice_pitch, void* host_ptr, cl_int* error) {
  return guarded(error, [&] {
    require(depth > 1, CL_INVALID_IMAGE_SIZE, "the depth is {}, and not 2 or more", depth);
    return create_by_sizes(context, flags, format,
                           {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch},
                           host_ptr);
  });
}

cl_int clGetImageInfo(cl_mem image, cl_image_info name, size_t capacity, void* value,
                      size_t* size) {
  return guarded([&] { answer(unwrap_image(image), name, {capacity, value, size}); });
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint num_entries, cl_image_format* formats,
                                  cl_uint* num_formats) {
  return guarded([&] {
    unwrap(context);
    checked_memory_flags(flags & ~cl_mem_flags{CL_MEM_KERNEL_READ_AND_WRITE});
    require(is_image_type(type), CL_INVALID_VALUE, "{:#x} is not an image type", type);
    require(!formats || num_entries > 0, CL_INVALID_VALUE,
            "image_formats is given, but num_entries is 0");
    const std::vector<cl_image_format> all = supported_formats(type);
    if (formats) std::copy_n(all.begin(), std::min<std::size_t>(num_entries, all.size()), formats);
    if (num_formats) *num_formats = all.size();
  });
}

}  // namespace clutch::api
