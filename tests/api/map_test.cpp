#include <algorithm>
#include <random>

#include "support/images.h"

namespace clutch::test {
namespace {

TEST_CASE_METHOD(Fixture, "Bytes pass through map, kernel and map in each allocation mode") {
  const cl_mem_flags mode = GENERATE(from_range(allocation_modes));
  const cl_map_flags writing = GENERATE(CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION);
  const std::size_t size = GENERATE(300, 2'000'000);
  CAPTURE(mode, writing, size);
  Bytes memory(size, 1);
  const Buffer buffer = buffer_holding(*this, mode, memory.data(), size);
  const Kernel add = build_kernel(add_source);
  run(add, {{size}}, buffer, cl_uchar{1});

  std::uint8_t* middle = map(queue, buffer, writing, 100, 100);
  std::fill_n(middle, 100, 50);
  unmap(queue, buffer, middle);
  run(add, {{size}}, buffer, cl_uchar{1});

  Bytes expected(size, 3);
  std::fill_n(&expected[100], 100, 51);
  std::uint8_t* all = map(queue, buffer, CL_MAP_READ, 0, size);
  CHECK((Bytes(all, all + size) == expected));
  unmap(queue, buffer, all);
  ok(clFinish(queue));
}

TEST_CASE_METHOD(Fixture, "A map of USE_HOST_PTR memory is the caller's pointer plus the offset") {
  Bytes memory(1001);
  const Buffer parent = make_buffer(1000, CL_MEM_USE_HOST_PTR, &memory[1]);
  const Buffer child = sub_buffer(parent, 256, 500);
  fill(queue, parent, 7);
  std::uint8_t* pointer = map(queue, child, CL_MAP_READ, 10, 20);
  CHECK(pointer == &memory[1 + 256 + 10]);
  CHECK(*pointer == 7);
  unmap(queue, child, pointer);
  ok(clFinish(queue));
}

TEST_CASE_METHOD(Fixture, "A buffer can have many maps at once, through sub-buffers too") {
  const cl_mem_flags mode = GENERATE(from_range(allocation_modes));
  constexpr std::size_t count = 100;
  constexpr std::size_t part = 128;
  Bytes memory(count * part);
  const Buffer parent = buffer_holding(*this, mode, memory.data(), memory.size());
  const Buffer child = sub_buffer(parent, 0, memory.size());
  const auto through = [&](std::size_t index) { return index % 2 ? parent.get() : child.get(); };
  std::vector<std::uint8_t*> pointers;
  Bytes expected;
  for (std::size_t index = 0; index < count; ++index) {
    pointers.push_back(map(queue, through(index), CL_MAP_WRITE, index * part, part));
    std::fill_n(pointers.back(), part, index);
    expected.insert(expected.end(), part, index);
  }
  CHECK(info<cl_uint>(clGetMemObjectInfo, parent, CL_MEM_MAP_COUNT) == count / 2);
  for (std::size_t index = count; index-- > 0;) unmap(queue, through(index), pointers[index]);
  CHECK(info<cl_uint>(clGetMemObjectInfo, parent, CL_MEM_MAP_COUNT) == 0);
  CHECK((read<std::uint8_t>(parent) == expected));
}

TEST_CASE_METHOD(Fixture, "Maps for writing are refused only where they share a byte") {
  constexpr std::size_t side = 64;
  const Buffer image = make_image(*this, {CL_R, CL_UNSIGNED_INT8},
                                  Shape{CL_MEM_OBJECT_IMAGE2D, {side, side, 1}}.description());
  std::vector<bool> taken(side * side);
  std::vector<void*> maps;
  std::mt19937 random(1);
  for (int turn = 0; turn < 300; ++turn) {
    const Triple size{turn % 16 == 0 ? side : 1 + random() % 9, 1 + random() % 4, 1};
    const Triple origin{random() % (side + 1 - size[0]), random() % (side + 1 - size[1]), 0};
    std::vector<bool> with_this = taken;
    bool is_free = true;
    for_each_texel(size, [&](std::size_t x, std::size_t y, std::size_t /*z*/) {
      const std::size_t texel = (origin[1] + y) * side + origin[0] + x;
      is_free = is_free && !taken[texel];
      with_this[texel] = true;
    });
    cl_int code = CL_SUCCESS;
    std::size_t pitch = 0;
    void* map = clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_WRITE, origin.data(), size.data(),
                                  &pitch, nullptr, 0, nullptr, nullptr, &code);
    REQUIRE(code == (is_free ? CL_SUCCESS : CL_INVALID_OPERATION));
    if (!is_free) continue;
    taken = with_this;
    maps.push_back(map);
  }
  for (void* map : maps) ok(clEnqueueUnmapMemObject(queue, image, map, 0, nullptr, nullptr));
}

TEST_CASE_METHOD(Fixture, "An unmap behind a user event takes what is written before it opens") {
  const cl_mem_flags mode = GENERATE(from_range(allocation_modes));
  Bytes memory(64);
  const Buffer buffer = buffer_holding(*this, mode, memory.data(), memory.size());
  const Event gate(create(clCreateUserEvent, context));
  std::uint8_t* pointer = map(queue, buffer, CL_MAP_WRITE, 0, 64);
  ok(clEnqueueUnmapMemObject(queue, buffer, pointer, 1, gate.address(), nullptr));
  run(build_kernel(add_source), {{64}}, buffer, cl_uchar{1});
  std::fill_n(pointer, 64, 5);
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(read<std::uint8_t>(buffer) == Bytes(64, 6));
}

TEST_CASE_METHOD(Fixture, "Unmapping a map that failed leaves the buffer as it was") {
  const cl_mem_flags mode = GENERATE(from_range(allocation_modes));
  Bytes memory(64, 1);
  const Buffer buffer = buffer_holding(*this, mode, memory.data(), memory.size());
  fill(queue, buffer, 5);
  const Event gate(create(clCreateUserEvent, context));
  void* pointer = create(clEnqueueMapBuffer, queue, buffer, CL_FALSE, CL_MAP_WRITE, 0, 64, 1,
                         gate.address(), nullptr);
  ok(clSetUserEventStatus(gate, -1));
  unmap(queue, buffer, pointer);
  CHECK(read<std::uint8_t>(buffer) == Bytes(64, 5));
}

TEST_CASE_METHOD(Fixture, "Maps that break a rule get its code") {
  const Buffer buffer = make_buffer(256);
  const auto refused = [&](cl_mem of, cl_map_flags flags, std::size_t offset, std::size_t size) {
    return refusal(clEnqueueMapBuffer, queue, of, CL_TRUE, flags, offset, size, 0, nullptr,
                   nullptr);
  };
  CHECK(refused(buffer, CL_MAP_READ, 0, 0) == CL_INVALID_VALUE);
  CHECK(refused(buffer, CL_MAP_READ, 200, 57) == CL_INVALID_VALUE);
  CHECK(refused(buffer, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, 0, 8) == CL_INVALID_VALUE);
  CHECK(refused(make_buffer(8, CL_MEM_HOST_READ_ONLY), CL_MAP_WRITE, 0, 8) == CL_INVALID_OPERATION);
  CHECK(refused(make_buffer(8, CL_MEM_HOST_WRITE_ONLY), CL_MAP_READ, 0, 8) == CL_INVALID_OPERATION);

  std::uint8_t* pointer = map(queue, buffer, CL_MAP_WRITE, 128, 64);
  CHECK(refused(sub_buffer(buffer, 128, 128), CL_MAP_WRITE, 63, 8) == CL_INVALID_OPERATION);
  CHECK(clEnqueueUnmapMemObject(queue, buffer, pointer + 1, 0, nullptr, nullptr) ==
        CL_INVALID_VALUE);
  unmap(queue, buffer, pointer);
  CHECK(clEnqueueUnmapMemObject(queue, buffer, pointer, 0, nullptr, nullptr) == CL_INVALID_VALUE);
}

}  // namespace
}  // namespace clutch::test
