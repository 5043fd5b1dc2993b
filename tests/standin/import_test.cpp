// Memory that is imported from Vulkan as it lies, and the descriptors of all imports.

#include <fcntl.h>

#include "standin/importing.h"
#include "support/images.h"

namespace clutch::test {
namespace {

bool is_open(int file) { return fcntl(file, F_GETFD) >= 0; }

TEST_CASE_METHOD(Importing, "An image that is imported with a pitch is linear, and stays Vulkan's",
                 "[cuda]") {
  constexpr std::size_t row_pitch = 64;
  constexpr std::size_t slice_pitch = 4 * row_pitch;
  const bool is_volume = GENERATE(false, true);
  const Shape shape =
      is_volume ? Shape{CL_MEM_OBJECT_IMAGE3D, {5, 3, 2}} : Shape{CL_MEM_OBJECT_IMAGE2D, {5, 3, 1}};
  const VulkanMemory memory(2 * slice_pitch);
  const cl_image_format format{CL_R, CL_UNORM_INT8};
  const cl_image_desc description = shape.description(row_pitch, slice_pitch);
  const List properties = memory_properties(dup(memory.file));
  Buffer image(create(clCreateImageWithProperties, context, properties.data(), 0, &format,
                      &description, nullptr));
  CHECK(info_array<cl_properties>(clGetMemObjectInfo, image, CL_MEM_PROPERTIES) == properties);
  CHECK(info<std::size_t>(clGetImageInfo, image, CL_IMAGE_ROW_PITCH) == row_pitch);
  Kernel sample = build_kernel(
      R"(kernel void sample(read_only IMAGE image, global uchar* to) {
    const sampler_t filter = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE;
    *to = round(255 * read_imagef(image, filter, (PLACE)1.5f).x);
  })",
      is_volume ? "-DIMAGE=image3d_t -DPLACE=float4" : "-DIMAGE=image2d_t -DPLACE=float2");
  const Buffer sampled = make_buffer(1);
  Bytes bytes;
  for (unsigned frame = 0; frame < 2; ++frame) {
    bytes = random_bytes(memory.size, frame);
    std::ranges::copy(bytes, memory.data);
    Bytes texels;
    for_each_texel(shape.size, [&](std::size_t x, std::size_t y, std::size_t z) {
      texels.push_back(bytes[z * slice_pitch + y * row_pitch + x]);
    });
    const Counter copied("bytes_within_device");
    acquire(image);
    run(sample, {{1}}, image, sampled);
    CHECK(read_image(queue, image, shape.size) == texels);
    release(image);
    CHECK(read<std::uint8_t>(sampled)[0] == bytes[(is_volume ? slice_pitch : 0) + row_pitch + 1]);
    // A volume's texture is a copy, which each acquire makes stale.
    CHECK(copied() == (is_volume ? texels.size() : 0));
  }
  const std::size_t files = exported_files();
  sample.reset();
  image.reset();
  REQUIRE(eventually([&] { return exported_files() < files; }));
  CHECK(Bytes(memory.data, memory.data + memory.size) == bytes);
}

TEST_CASE_METHOD(Importing, "Imported memory has a device address only if that was asked for",
                 "[cuda]") {
  const VulkanMemory memory(64);
  const cl_bool is_asked = GENERATE(CL_FALSE, CL_TRUE);
  List properties = memory_properties(dup(memory.file));
  properties.insert(properties.end() - 1, {CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, is_asked});
  const Buffer buffer(
      create(clCreateBufferWithProperties, context, properties.data(), 0, memory.size, nullptr));
  std::vector<cl_ulong> addresses(devices.size());
  CHECK(clGetMemObjectInfo(buffer, CL_MEM_DEVICE_ADDRESS_EXT, addresses.size() * sizeof(cl_ulong),
                           addresses.data(),
                           nullptr) == (is_asked ? CL_SUCCESS : CL_INVALID_OPERATION));
  CHECK((addresses[0] != 0) == is_asked);
}

TEST_CASE_METHOD(Importing, "A descriptor is closed by an import, and by no failure", "[cuda]") {
  const VulkanMemory memory(64);
  const VulkanSemaphore vulkan;
  const std::size_t files = exported_files();
  const auto memory_refusal = [&](const List& list, cl_mem_flags flags = 0, std::size_t size = 64,
                                  void* host_ptr = nullptr) {
    return refusal(clCreateBufferWithProperties, context, list.data(), flags, size, host_ptr);
  };
  const List good = memory_properties(memory.file);
  CHECK(memory_refusal(memory_properties(-64)) == CL_INVALID_VALUE);
  CHECK(memory_refusal(good, 0, 65) == CL_INVALID_VALUE);
  CHECK(memory_refusal(good, 0, 0) == CL_INVALID_BUFFER_SIZE);
  CHECK(memory_refusal(good, CL_MEM_ALLOC_HOST_PTR) == CL_INVALID_VALUE);
  CHECK(memory_refusal(good, 0, 64, memory.data) == CL_INVALID_HOST_PTR);
  CHECK(memory_refusal({good.begin() + 2, good.end()}) == CL_INVALID_PROPERTY);
  CHECK(memory_refusal({good[0], good[1], good[0], good[1], 0}) == CL_INVALID_PROPERTY);
  // The context has two GPUs.
  CHECK(memory_refusal({good[0], good[1], 0}) == CL_INVALID_DEVICE);
  driver().fail("map_imported", 0, UINT64_MAX);
  CHECK(memory_refusal(good) == CL_MEM_OBJECT_ALLOCATION_FAILURE);
  const auto tiled_refusal = [&](cl_channel_order order) {
    const cl_image_format format{order, CL_FLOAT};
    const cl_image_desc description = Shape{CL_MEM_OBJECT_IMAGE2D, {37, 11, 1}}.description();
    return refusal(clCreateImageWithProperties, context, good.data(), 0, &format, &description,
                   nullptr);
  };
  driver().fail("", 0, 0);
  CHECK(tiled_refusal(CL_R) == CL_INVALID_VALUE);
  CHECK(tiled_refusal(CL_DEPTH) == CL_IMAGE_FORMAT_NOT_SUPPORTED);

  const auto semaphore_refusal = [&](const List& more, cl_device_id on = nullptr) {
    return refusal(LOOK_UP(clCreateSemaphoreWithPropertiesKHR), context,
                   Semaphore::properties_for(on ? on : device, more).data());
  };
  List both = imported(vulkan.file);
  both.insert(both.end(), exportable.begin(), exportable.end());
  CHECK(semaphore_refusal(both) == CL_INVALID_OPERATION);
  CHECK(semaphore_refusal(imported(-1)) == CL_INVALID_PROPERTY);
  CHECK(semaphore_refusal(imported(memory.file)) == CL_INVALID_PROPERTY);
  CHECK(semaphore_refusal({exportable[0], exportable[1], exportable[1], 0}) == CL_INVALID_VALUE);
  // Vulkan does not know the second GPU.
  CHECK(info_array<cl_uint>(clGetDeviceInfo, devices.back(),
                            CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR)
            .empty());
  CHECK(semaphore_refusal(exportable, devices.back()) == CL_OUT_OF_RESOURCES);
  CHECK((is_open(memory.file) && is_open(vulkan.file)));
  CHECK(exported_files() <= files);

  // No other thread opens files with numbers as high as this.
  const int given = fcntl(memory.file, F_DUPFD, 500);
  const Buffer buffer(create(clCreateBufferWithProperties, context, memory_properties(given).data(),
                             CL_MEM_IMMUTABLE_EXT, 64, nullptr));
  CHECK(!is_open(given));
  const Semaphore semaphore(*this, imported(dup2(vulkan.file, given)));
  CHECK(!is_open(given));

  const auto enqueue = LOOK_UP(clEnqueueAcquireExternalMemObjectsKHR);
  CHECK(enqueue(queue, 0, nullptr, 0, nullptr, nullptr) == CL_SUCCESS);
  CHECK(enqueue(queue, 0, buffer.address(), 0, nullptr, nullptr) == CL_INVALID_VALUE);
  CHECK(enqueue(queue, 1, make_buffer(4).address(), 0, nullptr, nullptr) == CL_INVALID_MEM_OBJECT);
  CHECK(enqueue(make_queue(0, devices.back()), 1, buffer.address(), 0, nullptr, nullptr) ==
        CL_INVALID_COMMAND_QUEUE);
}

}  // namespace
}  // namespace clutch::test
