#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "support/commands.h"

/// What the tests of images share.
namespace clutch::test {

using Triple = std::array<std::size_t, 3>;

inline constexpr Triple zero_origin{};

/// An image's type, and its size as a region.
struct Shape {
  cl_mem_object_type type;
  Triple size;

  std::size_t texels() const { return size[0] * size[1] * size[2]; }

  cl_image_desc description(std::size_t row_pitch = 0, std::size_t slice_pitch = 0) const {
    const std::size_t layers = size[type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : 2];
    return {type, size[0], size[1], size[2], layers, row_pitch, slice_pitch};
  }
};

inline Buffer make_image(const Fixture& fixture, cl_image_format format, const cl_image_desc& shape,
                         cl_mem_flags flags = CL_MEM_READ_WRITE, void* host_ptr = nullptr) {
  return Buffer(create(clCreateImage, fixture.context, flags, &format, &shape, host_ptr));
}

inline void write_image(cl_command_queue queue, cl_mem image, const Triple& size,
                        const void* texels) {
  ok(clEnqueueWriteImage(queue, image, CL_TRUE, zero_origin.data(), size.data(), 0, 0, texels, 0,
                         nullptr, nullptr));
}

template <class T = std::uint8_t>
std::vector<T> read_image(cl_command_queue queue, cl_mem image, const Triple& size) {
  const auto texel = info<std::size_t>(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
  std::vector<T> texels(size[0] * size[1] * size[2] * texel / sizeof(T));
  ok(clEnqueueReadImage(queue, image, CL_TRUE, zero_origin.data(), size.data(), 0, 0, texels.data(),
                        0, nullptr, nullptr));
  return texels;
}

/// Calls `visit(x, y, z)` for each texel of a region, in the order of memory.
void for_each_texel(const Triple& region, auto visit) {
  for (std::size_t z = 0; z < region[2]; ++z) {
    for (std::size_t y = 0; y < region[1]; ++y) {
      for (std::size_t x = 0; x < region[0]; ++x) visit(x, y, z);
    }
  }
}

}  // namespace clutch::test
