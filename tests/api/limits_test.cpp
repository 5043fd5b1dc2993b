// The limits that a device reports are no lower than NVIDIA's, and each can be reached.

#include <CL/cl_clutch_native.h>

#include <numeric>

#include "support/command_buffer.h"
#include "support/images.h"

namespace clutch::test {
namespace {

constexpr cl_image_format one_byte{CL_R, CL_UNSIGNED_INT8};

TEST_CASE_METHOD(Fixture, "Arguments of any size up to the limit reach each launch") {
  REQUIRE(device_info<std::size_t>(CL_DEVICE_MAX_PARAMETER_SIZE) == 32764);
  // The other arguments take 28 bytes, as applications count them.
  const cl_uint words = GENERATE(4000, (32764 - 28) / 4);
  const Kernel kernel = build_kernel(R"(
    typedef struct { uint words[WORDS]; } Table;
    kernel void k(global uint* sum, Table table, uint index, local uint* shared, image1d_t image) {
      *shared = table.words[index] + read_imageui(image, 0).x;
      barrier(CLK_LOCAL_MEM_FENCE);
      *sum += *shared + table.words[WORDS - 1] + get_global_id(0);
    })",
                                     "-DWORDS=" + std::to_string(words));
  cl_uchar texel = 7;
  const Buffer image = make_image(*this, one_byte, Shape{CL_MEM_OBJECT_IMAGE1D, {1}}.description(),
                                  CL_MEM_COPY_HOST_PTR, &texel);
  const Buffer sum = upload<cl_uint>({0});
  set_argument(kernel, 0, sum);
  set_argument(kernel, 3, Local{4});
  set_argument(kernel, 4, image);

  std::vector<cl_uint> table(words);
  cl_uint expected = 0;
  const auto set_table = [&](cl_uint turn) {
    std::iota(table.begin(), table.end(), turn * turn);
    ok(clSetKernelArg(kernel, 1, table.size() * sizeof(cl_uint), table.data()));
    set_argument(kernel, 2, turn);
    return table[turn] + texel + table.back();
  };
  // This many launches become graphs.
  for (cl_uint turn = 0; turn < 100; ++turn) {
    expected += set_table(turn);
    ok(enqueue(queue, kernel, {{1}}));
  }
  expected += set_table(100) + 5;
  ok(enqueue(queue, kernel, {{1}, {}, {5}}));
  const Commands commands(queue);
  expected += 2 * set_table(101);
  ok(commands.launch(kernel, 1));
  ok(commands.finalize());
  set_table(102);
  ok(commands.enqueue());
  ok(commands.enqueue());
  CHECK(read<cl_uint>(sum)[0] == expected);
}

TEST_CASE_METHOD(Fixture, "A kernel takes as many images as the device reports") {
  const auto count = device_info<cl_uint>(CL_DEVICE_MAX_READ_IMAGE_ARGS);
  REQUIRE(count == 256);
  std::string source = "kernel void k(global uint* out";
  for (cl_uint index = 0; index < count; ++index) source += ", image1d_t i" + std::to_string(index);
  const Kernel kernel =
      build_kernel(source + ") { *out = read_imageui(i1, 0).x + 1000 * read_imageui(i255, 0).x; }");
  const Buffer out = make_buffer(sizeof(cl_uint));
  set_argument(kernel, 0, out);
  std::vector<Buffer> images;
  for (cl_uint index = 0; index < count; ++index) {
    auto texel = static_cast<cl_uchar>(index);
    images.push_back(make_image(*this, one_byte, Shape{CL_MEM_OBJECT_IMAGE1D, {1}}.description(),
                                CL_MEM_COPY_HOST_PTR, &texel));
    set_argument(kernel, 1 + index, images.back());
  }
  ok(enqueue(queue, kernel, {{1}}));
  CHECK(read<cl_uint>(out)[0] == 255'001);
}

TEST_CASE_METHOD(Fixture, "A kernel reaches the last texel of the longest images") {
  const Program program = build(R"(
    kernel void volume(write_only image3d_t to) { write_imageui(to, get_image_dim(to) - 1, 9); }
    kernel void line(write_only image1d_buffer_t to) {
      write_imageui(to, get_image_width(to) - 1, 9);
    })");
  const auto last_texel = [&](const char* kernel, const Shape& shape, cl_mem buffer = nullptr) {
    cl_image_desc description = shape.description();
    description.buffer = buffer;
    const Buffer image = make_image(*this, one_byte, description);
    run(Kernel(create(clCreateKernel, program, kernel)), {{1}}, image);
    const Triple last{shape.size[0] - 1, shape.size[1] - 1, shape.size[2] - 1};
    cl_uchar texel = 0;
    ok(clEnqueueReadImage(queue, image, CL_TRUE, last.data(), Triple{1, 1, 1}.data(), 0, 0, &texel,
                          0, nullptr, nullptr));
    return texel;
  };
  const auto side = device_info<std::size_t>(CL_DEVICE_IMAGE3D_MAX_DEPTH);
  REQUIRE(side == 16384);
  for (const Triple& size : {Triple{side, 2, 3}, Triple{2, side, 3}, Triple{2, 3, side}}) {
    CHECK(last_texel("volume", {CL_MEM_OBJECT_IMAGE3D, size}) == 9);
  }
  const auto width = device_info<std::size_t>(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE);
  REQUIRE(width == 1 << 28);
  CHECK(last_texel("line", {CL_MEM_OBJECT_IMAGE1D_BUFFER, {width, 1, 1}}, make_buffer(width)) == 9);
}

TEST_CASE_METHOD(Fixture, "A launch may name a larger group than is reported, but gets none") {
  const Program program = build(R"(
    #define BODY { *spare = 0; *out = get_local_size(0); }
    kernel void any(global uint* out, local uint* spare) BODY
    __attribute__((reqd_work_group_size(512, 1, 1)))
    kernel void fixed(global uint* out, local uint* spare) BODY)");
  const auto size_of = [&](cl_kernel kernel, cl_kernel_work_group_info name) {
    return info<std::size_t>(clGetKernelWorkGroupInfo, kernel, device, name);
  };
  CHECK(size_of(Kernel(create(clCreateKernel, program, "fixed")), CL_KERNEL_WORK_GROUP_SIZE) ==
        512);

  const Kernel kernel(create(clCreateKernel, program, "any"));
  const std::size_t reported = size_of(kernel, CL_KERNEL_WORK_GROUP_SIZE);
  const std::size_t largest = size_of(kernel, CL_KERNEL_MAX_WORK_GROUP_SIZE_CLUTCH);
  CHECK(reported == (device_info<cl_uint>(CL_DEVICE_VENDOR_ID) == 0x10DE ? 256 : 1024));
  CHECK(largest == 1024);
  const Buffer out = make_buffer(sizeof(cl_uint));
  run(kernel, {{largest}, {largest}}, out, Local{4});
  CHECK(read<cl_uint>(out)[0] == largest);
  for (const std::size_t items : {509, 1 << 18}) {
    run(kernel, {{items}}, out, Local{device_info<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE)});
    CHECK(read<cl_uint>(out)[0] <= reported);
  }
}

}  // namespace
}  // namespace clutch::test
