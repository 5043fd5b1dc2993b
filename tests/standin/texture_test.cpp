// Which images get a texture, and when a 3D one takes a new copy of their texels.

#include "standin/standin_fixture.h"
#include "support/command_buffer.h"
#include "support/eventually.h"
#include "support/images.h"
#include "support/pointers.h"
#include "support/process.h"

namespace clutch::test {
namespace {

constexpr Shape cube{CL_MEM_OBJECT_IMAGE3D, {4, 4, 4}};

struct Volume : Fixture {
  Volume() { write_image(queue, image, cube.size, Bytes(cube.texels(), 51).data()); }

  /// How many copies of the volume a launch makes.
  std::uint64_t copies_for(cl_command_queue on, cl_filter_mode filter = CL_FILTER_LINEAR) const {
    const Counter copied("bytes_within_device");
    set_arguments(look, out, image,
                  Sampler(create(clCreateSampler, context, CL_FALSE, CL_ADDRESS_CLAMP, filter)));
    ok(enqueue(on, look, {{1}}));
    ok(clFinish(on));
    return copied() / cube.texels();
  }

  Buffer image = make_image(*this, {CL_R, CL_UNORM_INT8}, cube.description());
  Buffer out = make_buffer(sizeof(float));
  Kernel look = build_kernel(R"(
    kernel void look(global float* out, image3d_t image, sampler_t how) {
      if (get_global_id(0) == 0) *out = read_imagef(image, how, (float4)2).x;
    })");
};

TEST_CASE_METHOD(Fixture, "A 2D image of any width gets a texture", "[cuda]") {
  const Kernel look = build_kernel(R"(
    kernel void look(global float* out, image2d_t image) {
      const sampler_t linear = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE;
      *out = read_imagef(image, linear, (float2)1).x;
    })");
  const Buffer out = make_buffer(sizeof(float));
  const Counter textures("textures");
  for (std::size_t width = 1; width <= 8; ++width) {
    const Shape shape{CL_MEM_OBJECT_IMAGE2D, {width, 3, 1}};
    const cl_mem_flags mode = width % 2 == 0 ? CL_MEM_READ_WRITE : CL_MEM_ALLOC_HOST_PTR;
    run(look, {{1}}, out, make_image(*this, {CL_R, CL_FLOAT}, shape.description(), mode));
  }
  CHECK(textures() == 8);
}

TEST_CASE_METHOD(Volume, "A filtered volume is copied once after each change", "[cuda]") {
  CHECK(copies_for(queue, CL_FILTER_NEAREST) == 0);
  const auto in_use = [&] {
    return account_of(device, CL_DEVICE_DEVICE_MEMORY_ACCOUNT_CLUTCH).bytes;
  };
  // The account is the device's, so it may still hold the buffers of an earlier case.
  const std::uint64_t before = cube.texels() + sizeof(float);
  REQUIRE(eventually([&] { return in_use() == before; }));
  CHECK(copies_for(queue) == 1);
  CHECK(in_use() == before + cube.texels());
  CHECK(copies_for(queue) == 0);
  CHECK(copies_for(make_queue()) == 0);

  write_image(queue, image, {1, 1, 1}, "a");
  CHECK(copies_for(queue) == 1);

  const Kernel change =
      build_kernel("kernel void k(write_only image3d_t to) { write_imagef(to, (int4)0, 1.0f); }");
  run(change, {{1}}, image);
  CHECK(copies_for(queue) == 1);

  const Commands commands(queue);
  ok(commands.launch(change, 1));
  ok(commands.launch(look, 1));
  ok(commands.finalize());
  const Counter copied("bytes_within_device");
  for (int turn = 0; turn < 3; ++turn) ok(commands.enqueue());
  ok(clFinish(queue));
  CHECK(copied() == 3 * cube.texels());
}

TEST_CASE_METHOD(Volume, "Formats that the hardware filters too coarsely get no texture",
                 "[cuda]") {
  const auto copies_of = [&](cl_channel_type type) {
    image = make_image(*this, {CL_R, type}, cube.description());
    write_image(queue, image, cube.size, Bytes(4 * cube.texels()).data());
    return copies_for(queue);
  };
  CHECK(copies_of(CL_UNORM_INT16) == 2);
  CHECK(copies_of(CL_FLOAT) == 4);
  CHECK(copies_of(CL_SNORM_INT8) == 0);
  CHECK(copies_of(CL_SNORM_INT16) == 0);
  CHECK(copies_of(CL_HALF_FLOAT) == 0);
}

TEST_CASE_METHOD(Volume, "A kernel filters with a texture however many builds it has", "[cuda]") {
  for (const cl_channel_order order : {CL_R, CL_A, CL_INTENSITY, CL_LUMINANCE, CL_RG, CL_RGBA}) {
    for (const cl_channel_type type : {CL_UNORM_INT8, CL_UNORM_INT16, CL_FLOAT}) {
      image = make_image(*this, {order, type}, cube.description());
      write_image(queue, image, cube.size, Bytes(16 * cube.texels()).data());
      CHECK(copies_for(queue) == info<std::size_t>(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE));
    }
  }
}

TEST_CASE_METHOD(Volume, "child: a texture in little memory", "[.child]") {
  const Buffer most = upload(Bytes(3 << 18));
  ok(clEnqueueMigrateMemObjects(queue, 1, most.address(), 0, 0, nullptr, nullptr));
  CHECK(copies_for(queue) == 1);
}

TEST_CASE("A volume gets its texture when most of the memory is in use", "[cuda]") {
  check_child("child: a texture in little memory", {{"CLUTCH_MEMORY_LIMIT", "1M"}});
}

TEST_CASE_METHOD(Volume, "With no room for a texture, a launch fails and the next one has it",
                 "[cuda]") {
  CHECK(copies_for(queue, CL_FILTER_NEAREST) == 0);
  set_arguments(
      look, out, image,
      Sampler(create(clCreateSampler, context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR)));
  driver().fail("allocate", 0, UINT64_MAX);
  const cl_int code = enqueue(queue, look, {{1}});
  driver().fail("allocate", 0, 0);
  CHECK(code == CL_MEM_OBJECT_ALLOCATION_FAILURE);
  CHECK(copies_for(queue) == 1);
}

}  // namespace
}  // namespace clutch::test
