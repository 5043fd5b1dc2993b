#include <array>
#include <utility>

#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "commands/image_commands.h"
#include "commands/rectangle.h"
#include "mem/image.h"
#include "queue/ops/copy.h"
#include "queue/ops/fill.h"

namespace clutch::api {
namespace {

/// A box in an image, measured in bytes. Its axes are those of the application's region, so the
/// layers of a 1D array count as rows.
struct Region {
  BufferBox box;
  Extent extent;
};

Region checked_region(Image& image, const size_t* origin, const size_t* region) {
  const ImageShape& shape = image.shape();
  Extent extent = checked_extent(region);
  require(origin != nullptr, CL_INVALID_VALUE, "an origin is null");
  std::array sizes{shape.width, shape.height, shape.slices};
  Layout layout = shape.layout();
  if (shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
    std::swap(sizes[1], sizes[2]);
    layout = {0, shape.slice_pitch, shape.slice_pitch * shape.slices};
  }
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    require(origin[axis] < sizes[axis] && region[axis] <= sizes[axis] - origin[axis],
            CL_INVALID_VALUE, "along axis {}, {} texels from {} lie outside the image's {}", axis,
            region[axis], origin[axis], sizes[axis]);
  }
  const std::uint64_t texel = texel_size(shape.format);
  layout.start = layout.row(origin[1], origin[2]) + origin[0] * texel;
  extent.width *= texel;
  return {{image, layout}, extent};
}

/// Whether a box covers whole rows of a padded image. A command may then include the padding, which
/// makes the rows one contiguous range that is quicker to fill or copy.
bool may_take_padding(const Image& image, Extent extent) {
  return image.is_padded() && extent.width == image.shape().extent().width;
}

Layout checked_host_layout(const ImageShape& shape, Extent extent, std::uint64_t row_pitch,
                           std::uint64_t slice_pitch, const void* pointer) {
  require(pointer != nullptr, CL_INVALID_VALUE, "ptr is null");
  require(shape.has_slices() || slice_pitch == 0, CL_INVALID_VALUE,
          "the slice pitch is {}, but the image has no slices", slice_pitch);
  const auto at_least = [](const char* name, std::uint64_t pitch, std::uint64_t least) {
    // This limit is far beyond any real memory, yet small enough that multiplying it by an image's
    // size cannot overflow.
    constexpr std::uint64_t absurd_pitch = std::uint64_t{1} << 47;
    require(pitch == 0 || pitch >= least, CL_INVALID_VALUE, "the {} pitch {} is less than {}", name,
            pitch, least);
    require(std::max(pitch, least) < absurd_pitch, CL_INVALID_VALUE,
            "the region lies beyond any address");
    return std::max(pitch, least);
  };
  row_pitch = at_least("row", row_pitch, extent.width);
  if (shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
    row_pitch = at_least("slice", std::exchange(slice_pitch, 0), row_pitch);
  }
  return {address_of(pointer), row_pitch, at_least("slice", slice_pitch, row_pitch * extent.rows)};
}

BufferBox checked_packed_box(const Image& image, Buffer& buffer, size_t offset, Extent extent) {
  require(image.shape().type != CL_MEM_OBJECT_IMAGE1D_BUFFER || image.parent() != &buffer,
          CL_INVALID_MEM_OBJECT, "the image was made from this very buffer");
  return {buffer,
          {checked_range(buffer, offset, extent.bytes()).begin, extent.width,
           extent.width * extent.rows}};
}

}  // namespace

std::unique_ptr<Operation> copy_image_command(const CommandTarget& target, cl_mem source_handle,
                                              cl_mem destination_handle,
                                              const size_t* source_origin,
                                              const size_t* destination_origin,
                                              const size_t* region) {
  Image& source = target.image(source_handle);
  Image& destination = target.image(destination_handle);
  require(source.descriptor().format == destination.descriptor().format, CL_IMAGE_FORMAT_MISMATCH,
          "the two images have different formats");
  const Region from = checked_region(source, source_origin, region);
  const Region to = checked_region(destination, destination_origin, region);
  Extent extent = from.extent;
  if (may_take_padding(source, extent) && may_take_padding(destination, extent)) {
    extent.width = source.shape().row_pitch;
  }
  return checked_copy(target.device(), to.box, from.box, extent);
}

std::unique_ptr<Operation> copy_image_to_buffer_command(const CommandTarget& target,
                                                        cl_mem image_handle, cl_mem buffer_handle,
                                                        const size_t* origin, const size_t* region,
                                                        size_t offset) {
  Image& image = target.image(image_handle);
  Buffer& buffer = target.buffer(buffer_handle);
  const auto [box, extent] = checked_region(image, origin, region);
  return checked_copy(target.device(), checked_packed_box(image, buffer, offset, extent), box,
                      extent);
}

std::unique_ptr<Operation> copy_buffer_to_image_command(const CommandTarget& target,
                                                        cl_mem buffer_handle, cl_mem image_handle,
                                                        size_t offset, const size_t* origin,
                                                        const size_t* region) {
  Buffer& buffer = target.buffer(buffer_handle);
  Image& image = target.image(image_handle);
  const auto [box, extent] = checked_region(image, origin, region);
  return checked_copy(target.device(), box, checked_packed_box(image, buffer, offset, extent),
                      extent);
}

std::unique_ptr<Operation> fill_image_command(const CommandTarget& target, cl_mem image_handle,
                                              const void* color, const size_t* origin,
                                              const size_t* region) {
  Image& image = target.image(image_handle);
  require(color != nullptr, CL_INVALID_VALUE, "fill_color is null");
  auto [box, extent] = checked_region(image, origin, region);
  require_mutable(image);
  if (may_take_padding(image, extent)) extent.width = image.shape().row_pitch;
  return std::make_unique<Fill>(target.device(), box, extent,
                                texel_of(color, image.shape().format));
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem handle, cl_bool blocking,
                          const size_t* origin, const size_t* region, size_t row_pitch,
                          size_t slice_pitch, void* pointer, cl_uint wait_count,
                          const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    Image& image = enqueue.image(handle);
    const auto [box, extent] = checked_region(image, origin, region);
    const Layout host = checked_host_layout(image.shape(), extent, row_pitch, slice_pitch, pointer);
    require_host_read(image);
    enqueue.submit(CL_COMMAND_READ_IMAGE, Copy::read(enqueue.device(), box, host, extent),
                   blocking != CL_FALSE);
  });
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem handle, cl_bool blocking,
                           const size_t* origin, const size_t* region, size_t row_pitch,
                           size_t slice_pitch, const void* pointer, cl_uint wait_count,
                           const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    Image& image = enqueue.image(handle);
    const auto [box, extent] = checked_region(image, origin, region);
    const Layout host = checked_host_layout(image.shape(), extent, row_pitch, slice_pitch, pointer);
    require_host_write(image);
    enqueue.submit(CL_COMMAND_WRITE_IMAGE, Copy::write(enqueue.device(), box, host, extent),
                   blocking != CL_FALSE);
  });
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem source, cl_mem destination,
                          const size_t* source_origin, const size_t* destination_origin,
                          const size_t* region, cl_uint wait_count, const cl_event* wait_list,
                          cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    enqueue.submit(CL_COMMAND_COPY_IMAGE,
                   copy_image_command(enqueue, source, destination, source_origin,
                                      destination_origin, region));
  });
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                  const size_t* origin, const size_t* region, size_t offset,
                                  cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    enqueue.submit(CL_COMMAND_COPY_IMAGE_TO_BUFFER,
                   copy_image_to_buffer_command(enqueue, image, buffer, origin, region, offset));
  });
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                  size_t offset, const size_t* origin, const size_t* region,
                                  cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    enqueue.submit(CL_COMMAND_COPY_BUFFER_TO_IMAGE,
                   copy_buffer_to_image_command(enqueue, buffer, image, offset, origin, region));
  });
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void* color,
                          const size_t* origin, const size_t* region, cl_uint wait_count,
                          const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    enqueue.submit(CL_COMMAND_FILL_IMAGE,
                   fill_image_command(enqueue, image, color, origin, region));
  });
}

void* clEnqueueMapImage(cl_command_queue queue, cl_mem handle, cl_bool blocking, cl_map_flags flags,
                        const size_t* origin, const size_t* region, size_t* row_pitch,
                        size_t* slice_pitch, cl_uint wait_count, const cl_event* wait_list,
                        cl_event* event, cl_int* error) {
  return guarded(error, [&]() -> void* {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    Image& image = enqueue.image(handle);
    const ImageShape& shape = image.shape();
    const auto [box, extent] = checked_region(image, origin, region);
    flags = checked_map_flags(flags, image);
    require(row_pitch != nullptr, CL_INVALID_VALUE, "image_row_pitch is null");
    require(slice_pitch || !shape.has_slices(), CL_INVALID_VALUE, "image_slice_pitch is null");
    const Layout host =
        enqueue_map(enqueue, CL_COMMAND_MAP_IMAGE, box, extent, flags, blocking != CL_FALSE);

    const bool layers_are_rows = shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    *row_pitch = layers_are_rows ? std::min(host.row_pitch, shape.row_pitch) : host.row_pitch;
    if (slice_pitch) *slice_pitch = shape.has_slices() ? host.slice_pitch : 0;
    if (layers_are_rows) *slice_pitch = host.row_pitch;
    return host_pointer(host.start);
  });
}

}  // namespace clutch::api
