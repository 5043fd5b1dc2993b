// A GPU pads the rows of an image that its texture unit can filter. No command may show that.

#include <numeric>

#include "support/images.h"

namespace clutch::test {
namespace {

using Floats = std::vector<float>;

constexpr cl_image_format one_float{CL_R, CL_FLOAT};
constexpr Shape odd{CL_MEM_OBJECT_IMAGE2D, {9, 5, 1}};

TEST_CASE_METHOD(Fixture, "An image of an odd width keeps its pitch and its texels") {
  const cl_mem_flags mode = GENERATE(from_range(allocation_modes));
  CAPTURE(mode);
  const bool from_host = (mode & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0;
  const std::size_t pitch = from_host ? 11 : 9;
  Floats expected(odd.texels());
  std::iota(expected.begin(), expected.end(), 1);
  Floats host(4 * pitch + 9);
  for_each_texel(odd.size,
                 [&](auto x, auto y, auto) { host[y * pitch + x] = expected[y * 9 + x]; });
  const Buffer image = make_image(*this, one_float, odd.description(from_host ? 4 * pitch : 0),
                                  mode, from_host ? host.data() : nullptr);
  if (!from_host) write_image(queue, image, odd.size, expected.data());
  CHECK(info<std::size_t>(clGetImageInfo, image, CL_IMAGE_ROW_PITCH) == 4 * pitch);
  CHECK(info<std::size_t>(clGetMemObjectInfo, image, CL_MEM_SIZE) == 4 * pitch * 5);
  CHECK(read_image<float>(queue, image, odd.size) == expected);

  const auto fill = [&](float value, const Triple& origin, const Triple& region) {
    const cl_float4 color{{value}};
    ok(clEnqueueFillImage(queue, image, &color, origin.data(), region.data(), 0, nullptr, nullptr));
    for_each_texel(region, [&](auto x, auto y, auto) {
      expected[(origin[1] + y) * 9 + origin[0] + x] = value;
    });
  };
  fill(70, {0, 3}, {9, 2, 1});
  fill(80, {7, 2}, {2, 2, 1});
  ok(clEnqueueCopyImage(queue, image, image, Triple{0, 3}.data(), zero_origin.data(),
                        Triple{9, 2, 1}.data(), 0, nullptr, nullptr));
  std::copy_n(expected.begin() + 27, 18, expected.begin());

  std::size_t map_pitch = 0;
  auto* mapped = static_cast<float*>(create(clEnqueueMapImage, queue, image, CL_TRUE, CL_MAP_WRITE,
                                            zero_origin.data(), odd.size.data(), &map_pitch,
                                            nullptr, 0, nullptr, nullptr));
  REQUIRE((map_pitch == 4 * pitch || (map_pitch == 36 && mode != CL_MEM_USE_HOST_PTR)));
  CHECK(mapped[map_pitch / 2 + 3] == expected[21]);
  mapped[map_pitch + 8] = expected[44] = 90;
  unmap(queue, image, mapped);

  // A view has the same rows, and a kernel finds them.
  cl_image_desc description = odd.description(4 * pitch);
  description.mem_object = image;
  const Buffer view = make_image(*this, one_float, description, 0);
  CHECK(info<std::size_t>(clGetImageInfo, view, CL_IMAGE_ROW_PITCH) == 4 * pitch);
  const Buffer copy = make_image(*this, one_float, odd.description());
  run(build_kernel(R"(
    kernel void k(image2d_t from, write_only image2d_t to) {
      const sampler_t linear = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE;
      const int2 at = (int2)(get_global_id(0), get_global_id(1));
      write_imagef(to, at, read_imagef(from, linear, convert_float2(at) + 0.5f));
    })"),
      {{9, 5}}, view, copy);
  const Buffer packed = make_buffer(4 * odd.texels());
  ok(clEnqueueCopyImageToBuffer(queue, copy, packed, zero_origin.data(), odd.size.data(), 0, 0,
                                nullptr, nullptr));
  CHECK(read<float>(packed) == expected);
  CHECK(read_image<float>(make_queue(0, devices.back()), image, odd.size) == expected);
}

}  // namespace
}  // namespace clutch::test
