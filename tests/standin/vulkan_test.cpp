// External memory and semaphores. The test acts as Vulkan, through the files that the stand-in for
// CUDA takes for its descriptors. The cases tagged [any-vulkan] run on a real GPU too.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <future>

#include "standin/shared_semaphore.h"
#include "standin/standin_fixture.h"
#include "standin/tiling.h"
#include "support/images.h"
#include "support/process.h"
#include "support/semaphore.h"

namespace clutch::test {
namespace {

using List = std::vector<cl_properties>;

bool is_open(int file) { return fcntl(file, F_GETFD) >= 0; }

/// Those that stand for memory or a semaphore.
std::size_t exported_files() {
  std::size_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code ignored;
    const std::string name = std::filesystem::read_symlink(entry, ignored);
    count += contains(name, "memfd:exported") || contains(name, "memfd:semaphore") ? 1 : 0;
  }
  return count;
}

/// What Vulkan would have made, and can reach.
template <class T>
struct Exported {
  explicit Exported(std::size_t count = 1) : size(count * sizeof(T)) {
    REQUIRE(ftruncate(file, static_cast<off_t>(size)) == 0);
    data = static_cast<T*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  }
  ~Exported() {
    munmap(data, size);
    close(file);
  }
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;

  int file = memfd_create("exported", MFD_CLOEXEC);
  std::size_t size;
  T* data;
};
using VulkanMemory = Exported<std::uint8_t>;
using VulkanSemaphore = Exported<standin::SharedSemaphore>;

struct Importing : Fixture {
  List memory_properties(int file) const {
    return {CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, static_cast<cl_properties>(file),
            CL_MEM_DEVICE_HANDLE_LIST_KHR,           reinterpret_cast<cl_properties>(device),
            CL_MEM_DEVICE_HANDLE_LIST_END_KHR,       0};
  }
  Buffer import(const VulkanMemory& memory) const {
    return Buffer(create(clCreateBufferWithProperties, context,
                         memory_properties(dup(memory.file)).data(), 0, memory.size, nullptr));
  }

  static List imported(int file) {
    return {CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, static_cast<cl_properties>(file)};
  }
  const List exportable{CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR,
                        CL_SEMAPHORE_EXPORT_HANDLE_TYPES_LIST_END_KHR};
  int descriptor_of(const Semaphore& semaphore) const {
    return info<int>(LOOK_UP(clGetSemaphoreHandleForTypeKHR), semaphore.get(), device,
                     CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR);
  }

  void acquire(cl_mem object) const {
    ok(LOOK_UP(clEnqueueAcquireExternalMemObjectsKHR)(queue, 1, &object, 0, nullptr, nullptr));
  }
  void release(cl_mem object) const {
    ok(LOOK_UP(clEnqueueReleaseExternalMemObjectsKHR)(queue, 1, &object, 0, nullptr, nullptr));
  }
};

TEST_CASE_METHOD(Importing, "Frames go to and from Vulkan with no flush", "[cuda]") {
  const std::size_t files = exported_files();
  const Counter destroyed("destroy_semaphore");
  {
    const Kernel add = build_kernel(add_source);
    const VulkanMemory memory(1000);
    const VulkanSemaphore drawn;
    const VulkanSemaphore computed;
    const Buffer buffer = import(memory);
    const Semaphore from_vulkan(*this, imported(dup(drawn.file)));
    const Semaphore to_vulkan(*this, imported(dup(computed.file)));
    const Queue second = make_queue();
    for (unsigned frame = 1; frame <= 6; ++frame) {
      // The wait is enqueued before Vulkan has submitted its signal.
      ok(from_vulkan.wait(queue));
      acquire(buffer);
      run(add, {{memory.size}}, buffer, cl_uchar{1});
      release(buffer);
      Event released;
      ok(clEnqueueMarkerWithWaitList(queue, 0, nullptr, released.out()));
      ++drawn.data->submitted_signals;
      ok(to_vulkan.signal(frame % 2 == 0 ? queue : second, released));
      CHECK(computed.data->submitted_signals == frame);
      ++computed.data->submitted_waits;

      const Bytes bytes = random_bytes(memory.size, frame);
      std::ranges::copy(bytes, memory.data);
      ++drawn.data->signals;
      REQUIRE(eventually([&] { return computed.data->signals == frame; }));
      CHECK(Bytes(memory.data, memory.data + memory.size) == added(bytes, 1));
    }
    ok(clFinish(queue));
    ok(clFinish(second));
  }
  CHECK(eventually([&] { return exported_files() <= files && destroyed() >= 2; }));
}

TEST_CASE_METHOD(Importing, "A wait is held until a flush, and holds up no other queue", "[cuda]") {
  const VulkanSemaphore vulkan;
  const Semaphore semaphore(*this, imported(dup(vulkan.file)));
  const Queue held = make_queue(GENERATE(0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
  const Buffer buffer = upload(Bytes(4, 1));
  Event waited;
  const std::function<cl_int()> flushes[] = {
      [&] { return clFlush(held); }, [&] { return clFinish(held); },
      [&] { return clWaitForEvents(1, waited.address()); },
      [&] { return read_buffer<std::uint8_t>(held, buffer) == Bytes(4, 1) ? CL_SUCCESS : -1; }};
  unsigned turn = 0;
  for (const auto& flush : flushes) {
    ok(semaphore.wait(held, waited.out()));
    CHECK(read<std::uint8_t>(buffer) == Bytes(4, 1));
    CHECK(status_of(waited) == CL_QUEUED);
    CHECK(vulkan.data->submitted_waits == turn);
    vulkan.data->submitted_signals = vulkan.data->signals = ++turn;
    ok(flush());
    CHECK(vulkan.data->submitted_waits == turn);
    ok(clFinish(held));
  }
}

TEST_CASE_METHOD(Importing, "A wait follows a signal of OpenCL's that is itself held back",
                 "[cuda][any-vulkan]") {
  const Semaphore external(*this, exportable);
  const Semaphore plain(*this);
  const cl_semaphore_khr both[] = {external, plain};
  const Queue second = make_queue();
  const Buffer buffer = upload(Bytes(4, 0));
  const cl_int status = GENERATE(CL_COMPLETE, -1);
  const Event gate(create(clCreateUserEvent, context));
  ok(plain.signal(second));
  ok(external.signal(second, fill(second, buffer, 1, gate)));
  Event waited;
  ok(LOOK_UP(clEnqueueWaitSemaphoresKHR)(queue, 2, both, nullptr, 0, nullptr, waited.out()));
  ok(clFlush(queue));
  CHECK(status_of(waited) == CL_QUEUED);
  ok(clSetUserEventStatus(gate, status));
  CHECK((clWaitForEvents(1, waited.address()) == CL_SUCCESS) == (status == CL_COMPLETE));
  clFinish(second);
  CHECK(read<std::uint8_t>(buffer) == Bytes(4, status == CL_COMPLETE ? 1 : 0));
}

TEST_CASE_METHOD(Importing, "A wait for OpenCL's own signal is not held, so another can follow",
                 "[cuda][any-vulkan]") {
  const Semaphore first(*this, exportable);
  const Fixture other;
  const Semaphore second(other, imported(descriptor_of(first)));
  Event waited;
  ok(first.signal(queue));
  ok(first.wait(queue, waited.out()));
  REQUIRE(status_of(waited) <= CL_SUBMITTED);
  ok(second.signal(other.queue));
  ok(second.wait(other.queue));
  CHECK(clFinish(queue) == CL_SUCCESS);
  CHECK(clFinish(other.queue) == CL_SUCCESS);
  CHECK(LOOK_UP(clReImportSemaphoreSyncFdKHR)(second, nullptr, -1) == CL_INVALID_SEMAPHORE_KHR);
}

TEST_CASE_METHOD(Importing, "A signal through a second import follows the wait through the first",
                 "[cuda]") {
  const VulkanSemaphore shared;
  const Fixture other;
  const Semaphore first(*this, imported(dup(shared.file)));
  const Semaphore second(other, imported(dup(shared.file)));
  const Kernel slow = build_kernel("kernel void slow() {}");
  ok(first.signal(queue));
  driver().hold_kernels(true);
  run(slow, {{1}});
  ok(first.wait(queue));
  ok(second.signal(other.queue));
  std::future<cl_int> finished = std::async([&] { return clFinish(other.queue); });
  CHECK(finished.wait_for(std::chrono::milliseconds(200)) == std::future_status::timeout);
  driver().hold_kernels(false);
  CHECK(finished.get() == CL_SUCCESS);
  CHECK(shared.data->signals == 2);
}

TEST_CASE("child: exit as Vulkan's device goes", "[.child]") {
  const Importing importing;
  const Semaphore semaphore(importing, importing.exportable);
  CHECK(semaphore.signal(importing.queue) == CL_SUCCESS);
}

TEST_CASE("A program may exit as soon as it has released an exported semaphore",
          "[cuda][any-vulkan]") {
  check_child("child: exit as Vulkan's device goes");
}

TEST_CASE_METHOD(Importing, "An exported semaphore orders two contexts", "[cuda][any-vulkan]") {
  CHECK(info_array<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR) ==
        std::vector<cl_uint>{CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR});
  const Semaphore ours(*this, exportable);
  const Fixture other;
  const Semaphore theirs(other, imported(descriptor_of(ours)));
  const auto query = LOOK_UP(clGetSemaphoreInfoKHR);
  CHECK(info<cl_bool>(query, ours.get(), CL_SEMAPHORE_EXPORTABLE_KHR) == CL_TRUE);
  CHECK(info<cl_bool>(query, theirs.get(), CL_SEMAPHORE_EXPORTABLE_KHR) == CL_FALSE);
  CHECK(info_array<cl_uint>(query, theirs.get(), CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR).empty());

  const Kernel slow = build_kernel(R"(kernel void slow(global uchar* rounds) {
    uint x = rounds[0];
    for (uint turn = 0; turn < 3000000; ++turn) x = x * x + turn;
    rounds[1] = x;
    ++rounds[0];
  })");
  const Pointer rounds = allocate(*this, Memory::host, Bytes(2));
  for (int round = 1; round <= 3; ++round) {
    run(slow, {{1}}, At{rounds.get()});
    ok(ours.signal(queue));
    ok(theirs.wait(other.queue));
    ok(clFinish(other.queue));
    CHECK(*rounds == round);
  }
  ok(clFinish(queue));
}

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
    const cl_image_desc description = flat.description();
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
