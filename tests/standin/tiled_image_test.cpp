// Images that are imported from Vulkan with optimal tiling.

#include <atomic>

#include "standin/importing.h"
#include "standin/tiling.h"
#include "support/images.h"

namespace clutch::test {
namespace {

/// An image of Vulkan's with optimal tiling, imported.
struct Tiled {
  Tiled(const Importing& importing, const Shape& given,
        cl_image_format format = {CL_R, CL_UNORM_INT8}, std::size_t texel_size = 1)
      : shape(given), tiling(tiling_of(given, texel_size)), memory(align_up(tiling.size(), 4096)) {
    const cl_image_desc description = shape.description();
    image = Buffer(create(clCreateImageWithProperties, importing.context,
                          importing.memory_properties(dup(memory.file)).data(), 0, &format,
                          &description, nullptr));
  }

  static standin::Tiling tiling_of(const Shape& shape, std::size_t texel_size) {
    const auto [width, second, third] = shape.size;
    if (shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) return {width * texel_size, 1, second, true};
    return {width * texel_size, second, third, shape.type == CL_MEM_OBJECT_IMAGE2D_ARRAY};
  }

  void for_each_byte(auto visit) const {
    for_each_texel({tiling.row_size, tiling.rows, tiling.slices},
                   [&](auto... place) { visit(memory.data[tiling.offset(place...)]); });
  }
  Bytes random_texels(unsigned seed) const {
    return random_bytes(tiling.row_size * tiling.rows * tiling.slices, seed);
  }
  /// Vulkan writes all of it.
  Bytes draw(unsigned seed) const {
    Bytes texels = random_texels(seed);
    for_each_byte([next = texels.begin()](std::uint8_t& byte) mutable { byte = *next++; });
    return texels;
  }
  Bytes seen_by_vulkan() const {
    Bytes texels;
    for_each_byte([&](std::uint8_t byte) { texels.push_back(byte); });
    return texels;
  }

  Shape shape;
  standin::Tiling tiling;
  VulkanMemory memory;
  Buffer image;
};

constexpr Shape flat{CL_MEM_OBJECT_IMAGE2D, {37, 11, 1}};
constexpr const char* brighten_source = R"(kernel void brighten(read_write image2d_t image) {
  const int2 place = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(image, place, (float4)(((int)round(255 * read_imagef(image, place).x) + 1) % 256 / 255.f));
})";

TEST_CASE_METHOD(Importing, "An image that is imported with no pitch has optimal tiling",
                 "[cuda]") {
  CHECK(info_array<cl_uint>(clGetDeviceInfo, device,
                            CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR)
            .empty());
  const Shape shape = GENERATE(Shape(flat), Shape{CL_MEM_OBJECT_IMAGE3D, {19, 9, 3}},
                               Shape{CL_MEM_OBJECT_IMAGE2D_ARRAY, {19, 9, 3}},
                               Shape{CL_MEM_OBJECT_IMAGE1D, {37, 1, 1}},
                               Shape{CL_MEM_OBJECT_IMAGE1D_ARRAY, {37, 3, 1}});
  const auto [format, texel_size] = GENERATE(table<cl_image_format, std::size_t>(
      {{{CL_R, CL_UNORM_INT8}, 1}, {{CL_RG, CL_HALF_FLOAT}, 4}, {{CL_RGBA, CL_FLOAT}, 16}}));
  CAPTURE(shape.type, texel_size);
  Tiled tiled(*this, shape, format, texel_size);
  for (unsigned frame = 0; frame < 2; ++frame) {
    const Bytes drawn = tiled.draw(frame);
    const Bytes computed = tiled.random_texels(frame + 2);
    acquire(tiled.image);
    CHECK(read_image(queue, tiled.image, shape.size) == drawn);
    write_image(queue, tiled.image, shape.size, computed.data());
    release(tiled.image);
    ok(clFinish(queue));
    CHECK(tiled.seen_by_vulkan() == computed);
  }
  const Bytes last = tiled.seen_by_vulkan();
  const std::size_t files = exported_files();
  tiled.image.reset();
  REQUIRE(eventually([&] { return exported_files() < files; }));
  CHECK(tiled.seen_by_vulkan() == last);
}

TEST_CASE_METHOD(Importing, "A tiled image is copied once each way, and back only if it changed",
                 "[cuda]") {
  const Tiled tiled(*this, flat);
  const Kernel brighten = build_kernel(brighten_source, "-cl-std=CL3.0");
  const Bytes drawn = tiled.draw(0);
  const Counter copied("bytes_within_device");
  acquire(tiled.image);
  CHECK(read_image(queue, tiled.image, flat.size) == drawn);
  release(tiled.image);
  ok(clFinish(queue));
  CHECK(copied() == drawn.size());

  acquire(tiled.image);
  for (int turn = 0; turn < 3; ++turn) run(brighten, {{37, 11}}, tiled.image);
  // A second acquire would lose those changes.
  CHECK(LOOK_UP(clEnqueueAcquireExternalMemObjectsKHR)(queue, 1, tiled.image.address(), 0, nullptr,
                                                       nullptr) == CL_INVALID_OPERATION);
  release(tiled.image);
  ok(clFinish(queue));
  CHECK(copied() == 3 * drawn.size());
  CHECK(tiled.seen_by_vulkan() == added(drawn, 3));
}

TEST_CASE_METHOD(Importing, "An acquire follows the tiled image's release on another queue",
                 "[cuda]") {
  const Tiled tiled(*this, flat);
  const Kernel brighten = build_kernel(brighten_source, "-cl-std=CL3.0");
  const Bytes drawn = tiled.draw(0);
  const Event gate(create(clCreateUserEvent, context));
  ok(clEnqueueBarrierWithWaitList(queue, 1, gate.address(), nullptr));
  acquire(tiled.image);
  run(brighten, {{37, 11}}, tiled.image);
  release(tiled.image);
  const Queue second = make_queue();
  Event acquired;
  ok(LOOK_UP(clEnqueueAcquireExternalMemObjectsKHR)(second, 1, tiled.image.address(), 0, nullptr,
                                                    acquired.out()));
  CHECK(status_of(acquired) == CL_QUEUED);
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(read_image(second, tiled.image, flat.size) == added(drawn, 1));
}

TEST_CASE_METHOD(Importing, "A tiled image that is not acquired is up to date on both sides",
                 "[cuda]") {
  const Tiled tiled(*this, flat);
  const Queue used =
      make_queue(CL_QUEUE_PROFILING_ENABLE | GENERATE(0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
  const Kernel brighten = build_kernel(brighten_source, "-cl-std=CL3.0");
  Bytes texels = tiled.draw(0);
  CHECK(read_image(used, tiled.image, flat.size) == texels);

  // The kernel is given a view, and its event covers the copies.
  texels = tiled.draw(1);
  cl_image_desc of_image = flat.description();
  of_image.mem_object = tiled.image;
  const Buffer view = make_image(*this, {CL_R, CL_UNORM_INT8}, of_image);
  ok(clSetKernelArg(brighten, 0, sizeof(cl_mem), view.address()));
  Event ran;
  ok(clEnqueueNDRangeKernel(used, brighten, 2, nullptr, flat.size.data(), nullptr, 0, nullptr,
                            ran.out()));
  ok(clWaitForEvents(1, ran.address()));
  CHECK(tiled.seen_by_vulkan() == added(texels, 1));
  CHECK(info<cl_command_type>(clGetEventInfo, ran, CL_EVENT_COMMAND_TYPE) ==
        CL_COMMAND_NDRANGE_KERNEL);
  CHECK(info<cl_ulong>(clGetEventProfilingInfo, ran, CL_PROFILING_COMMAND_START) <=
        info<cl_ulong>(clGetEventProfilingInfo, ran, CL_PROFILING_COMMAND_END));

  // These three change only the first texel.
  constexpr Triple one{1, 1, 1};
  texels = tiled.draw(2);
  ++texels[0];
  write_image(used, tiled.image, one, texels.data());
  CHECK(tiled.seen_by_vulkan() == texels);

  texels = tiled.draw(3);
  texels[0] = 255;
  const cl_float4 white{{1, 1, 1, 1}};
  ok(clEnqueueFillImage(used, tiled.image, &white, zero_origin.data(), one.data(), 0, nullptr,
                        nullptr));
  ok(clFinish(used));
  CHECK(tiled.seen_by_vulkan() == texels);

  texels = tiled.draw(4);
  std::size_t pitch = 0;
  void* mapped =
      create(clEnqueueMapImage, used, tiled.image, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION,
             zero_origin.data(), one.data(), &pitch, nullptr, 0, nullptr, nullptr);
  *static_cast<std::uint8_t*>(mapped) = ++texels[0];
  ok(clEnqueueUnmapMemObject(used, tiled.image, mapped, 0, nullptr, nullptr));
  ok(clFinish(used));
  CHECK(tiled.seen_by_vulkan() == texels);

  CHECK(clEnqueueFillImage(make_queue(0, devices.back()), tiled.image, &white, zero_origin.data(),
                           one.data(), 0, nullptr, nullptr) == CL_INVALID_OPERATION);
}

TEST_CASE_METHOD(Importing, "Semaphores alone order the frames of a tiled image", "[cuda]") {
  const Tiled tiled(*this, flat);
  const Kernel brighten = build_kernel(brighten_source, "-cl-std=CL3.0");
  const VulkanSemaphore drawn;
  const VulkanSemaphore computed;
  const Semaphore from_vulkan(*this, imported(dup(drawn.file)));
  const Semaphore to_vulkan(*this, imported(dup(computed.file)));
  for (unsigned frame = 1; frame <= 3; ++frame) {
    ++drawn.data->submitted_signals;
    ok(from_vulkan.wait(queue));
    run(brighten, {{37, 11}}, tiled.image);
    ok(to_vulkan.signal(queue));
    ++computed.data->submitted_waits;
    const Bytes texels = tiled.draw(frame);
    ++drawn.data->signals;
    REQUIRE(eventually([&] { return computed.data->signals == frame; }));
    CHECK(tiled.seen_by_vulkan() == added(texels, 1));
    ok(clFinish(queue));
  }
}

TEST_CASE_METHOD(Importing, "A program is told once of an image that it keeps across Vulkan's turn",
                 "[cuda]") {
  static std::atomic<int> reports;
  reports = 0;
  const auto count = [](const char*, const void*, std::size_t, void*) { ++reports; };
  context = Context(create(clCreateContext, nullptr, 1, &device, +count, nullptr));
  queue = make_queue();
  const Tiled tiled(*this, flat);
  const VulkanSemaphore vulkan;
  const Semaphore semaphore(*this, imported(dup(vulkan.file)));
  const Bytes drawn = tiled.draw(0);
  for (unsigned turn = 1; turn <= 3; ++turn) {
    vulkan.data->submitted_signals = vulkan.data->signals = turn;
    ok(semaphore.wait(queue));
    if (turn == 1) acquire(tiled.image);
    CHECK(read_image(queue, tiled.image, flat.size) == drawn);
    CHECK(eventually([&] { return reports == (turn == 1 ? 0 : 1); }));
  }
}

}  // namespace
}  // namespace clutch::test
