#include <algorithm>
#include <array>

#include "support/commands.h"

namespace clutch::test {
namespace {

using Triple = std::array<std::size_t, 3>;

struct Rectangle {
  Triple origin;
  std::size_t row_pitch;
  std::size_t slice_pitch;

  /// The offset of each byte of a region, in order.
  std::vector<std::size_t> offsets(Triple region) const {
    std::vector<std::size_t> all;
    for (std::size_t z = 0; z < region[2]; ++z) {
      for (std::size_t y = 0; y < region[1]; ++y) {
        const std::size_t row = (origin[2] + z) * slice_pitch + (origin[1] + y) * row_pitch;
        for (std::size_t x = 0; x < region[0]; ++x) all.push_back(row + origin[0] + x);
      }
    }
    return all;
  }
};

cl_int copy_rect(cl_command_queue queue, cl_mem source, const Rectangle& from, cl_mem destination,
                 const Rectangle& to, Triple region) {
  return clEnqueueCopyBufferRect(queue, source, destination, from.origin.data(), to.origin.data(),
                                 region.data(), from.row_pitch, from.slice_pitch, to.row_pitch,
                                 to.slice_pitch, 0, nullptr, nullptr);
}

TEST_CASE_METHOD(Fixture, "Rectangles are read, written and copied with any pitch") {
  const Triple region = GENERATE(Triple{1, 1, 1}, Triple{4, 100, 1}, Triple{7, 1, 9},
                                 Triple{33, 5, 3}, Triple{1001, 150, 3});
  const std::size_t slack = GENERATE(0, 3);
  const auto spaced = [&](Triple origin, std::size_t gap) {
    const std::size_t row_pitch = region[0] + gap;
    return Rectangle{origin, row_pitch, row_pitch * (region[1] + gap)};
  };
  const Rectangle from = spaced({slack, 1, 0}, slack);
  const Rectangle to = spaced({1, slack, 1}, 2 * slack);
  const std::vector<std::size_t> sources = from.offsets(region);
  const std::vector<std::size_t> destinations = to.offsets(region);
  const Bytes source = random_bytes(sources.back() + 1, 1);
  Bytes result = random_bytes(destinations.back() + 1, 2);
  Bytes expected = result;
  for (std::size_t i = 0; i < sources.size(); ++i) expected[destinations[i]] = source[sources[i]];

  const Buffer source_buffer = upload(source);
  const Buffer result_buffer = upload(result);
  SECTION("read") {
    ok(clEnqueueReadBufferRect(queue, source_buffer, CL_TRUE, from.origin.data(), to.origin.data(),
                               region.data(), from.row_pitch, from.slice_pitch, to.row_pitch,
                               to.slice_pitch, result.data(), 0, nullptr, nullptr));
  }
  SECTION("write") {
    ok(clEnqueueWriteBufferRect(queue, result_buffer, CL_FALSE, to.origin.data(),
                                from.origin.data(), region.data(), to.row_pitch, to.slice_pitch,
                                from.row_pitch, from.slice_pitch, source.data(), 0, nullptr,
                                nullptr));
    result = read<std::uint8_t>(result_buffer);
  }
  SECTION("copy") {
    ok(copy_rect(queue, source_buffer, from, result_buffer, to, region));
    result = read<std::uint8_t>(result_buffer);
  }
  CHECK((result == expected));
}

TEST_CASE_METHOD(Fixture, "A rectangular copy is refused exactly when its ends share a byte") {
  const Buffer buffer = upload(Bytes(1024));
  const Buffer alias = sub_buffer(buffer, 0, 1024);
  std::mt19937 random(7);
  const auto below = [&](std::size_t limit) { return random() % limit; };
  for (int trial = 0; trial < 400; ++trial) {
    const Triple region{1 + below(4), 1 + below(3), 1 + below(3)};
    const Rectangle from{{below(8), below(4), below(2)}, 8, 32};
    // Only a copy between two buffer objects may have different pitches.
    const Rectangle to{{below(8), below(4), below(2)}, trial % 2 ? 8U : 10U, trial % 2 ? 32U : 30U};
    const std::vector<std::size_t> read_bytes = from.offsets(region);
    const bool shared = std::ranges::any_of(to.offsets(region), [&](std::size_t offset) {
      return std::ranges::binary_search(read_bytes, offset);
    });
    CAPTURE(trial);
    REQUIRE(copy_rect(queue, buffer, from, alias, to, region) ==
            (shared ? CL_MEM_COPY_OVERLAP : CL_SUCCESS));
  }
  ok(clFinish(queue));
}

TEST_CASE_METHOD(Fixture, "Fills take every pattern size and touch nothing else") {
  const std::size_t pattern_size = GENERATE(1, 2, 4, 8, 16, 32, 64, 128);
  const std::size_t count = GENERATE(1, 20'001);
  const Bytes pattern = random_bytes(pattern_size, 3);
  Bytes expected(pattern_size * (count + 2), 0xEE);
  const Buffer buffer = upload(expected);
  ok(clEnqueueFillBuffer(queue, buffer, pattern.data(), pattern_size, pattern_size,
                         count * pattern_size, 0, nullptr, nullptr));
  for (std::size_t i = 1; i <= count; ++i) std::ranges::copy(pattern, &expected[i * pattern_size]);
  CHECK((read<std::uint8_t>(buffer) == expected));
}

TEST_CASE_METHOD(Fixture, "A write takes the bytes that an earlier read brings to the host") {
  const std::size_t size = GENERATE(16, 1'000'000);
  const Buffer first = make_buffer(size);
  const Buffer second = make_buffer(size);
  Bytes relay(size, 0);
  fill(queue, first, 9);
  ok(clEnqueueReadBuffer(queue, first, CL_FALSE, 0, size, relay.data(), 0, nullptr, nullptr));
  ok(clEnqueueWriteBuffer(queue, second, CL_FALSE, 0, size, relay.data(), 0, nullptr, nullptr));
  CHECK((read<std::uint8_t>(second) == Bytes(size, 9)));
}

TEST_CASE_METHOD(Fixture, "A small write behind a running kernel takes its bytes at once") {
  const Buffer busy = upload<cl_uint>({1});
  const Buffer words = upload(std::vector<cl_uint>(4));
  run(build_kernel("kernel void k(global uint* p) {"
                   "  uint x = *p; for (int i = 0; i < 3000000; ++i) x = x * x + 1; *p = x; }"),
      {{1}}, busy);
  cl_uint word = 0;
  for (; word < 4; ++word) {
    ok(clEnqueueWriteBuffer(queue, words, CL_FALSE, sizeof word * word, 4, &word, 0, nullptr,
                            nullptr));
  }
  CHECK(read<cl_uint>(words) == std::vector<cl_uint>{0, 1, 2, 3});
}

TEST_CASE_METHOD(Fixture, "Transfers that break a rule get its code") {
  const Buffer buffer = make_buffer(256);
  const Buffer hidden = make_buffer(256, CL_MEM_HOST_NO_ACCESS);
  Bytes host(256);
  const auto read_code = [&](cl_mem from, std::size_t offset, std::size_t size, void* to) {
    return clEnqueueReadBuffer(queue, from, CL_TRUE, offset, size, to, 0, nullptr, nullptr);
  };
  CHECK(read_code(buffer, 0, 0, host.data()) == CL_SUCCESS);
  CHECK(read_code(buffer, 1, 256, host.data()) == CL_INVALID_VALUE);
  CHECK(read_code(buffer, SIZE_MAX, 2, host.data()) == CL_INVALID_VALUE);
  CHECK(read_code(buffer, 0, 4, nullptr) == CL_INVALID_VALUE);
  CHECK(read_code(hidden, 0, 4, host.data()) == CL_INVALID_OPERATION);
  CHECK(read_code(nullptr, 0, 4, host.data()) == CL_INVALID_MEM_OBJECT);
  CHECK(read_code(Fixture().make_buffer(4), 0, 4, host.data()) == CL_INVALID_CONTEXT);
  CHECK(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 63, 64, 0, nullptr, nullptr) ==
        CL_MEM_COPY_OVERLAP);
  CHECK(clEnqueueFillBuffer(queue, buffer, host.data(), 3, 0, 6, 0, nullptr, nullptr) ==
        CL_INVALID_VALUE);
  CHECK(clEnqueueFillBuffer(queue, buffer, host.data(), 4, 2, 8, 0, nullptr, nullptr) ==
        CL_INVALID_VALUE);
  const Rectangle far{{0, SIZE_MAX / 8 + 1, 0}, 8, 8};
  CHECK(copy_rect(queue, buffer, far, hidden, {{}, 8, 8}, {1, 1, 1}) == CL_INVALID_VALUE);
}

TEST_CASE_METHOD(Fixture, "Migration keeps a buffer's contents wherever it goes") {
  const cl_mem_flags mode = GENERATE(from_range(allocation_modes));
  Bytes memory = random_bytes(10'000, 4);
  Bytes expected = memory;
  const Buffer buffer = buffer_holding(*this, mode, memory.data(), memory.size());
  const Kernel add = build_kernel(add_source);
  for (cl_device_id destination : devices) {
    const Queue there = make_queue(0, destination);
    ok(clEnqueueMigrateMemObjects(there, 1, buffer.address(), 0, 0, nullptr, nullptr));
    set_arguments(add, buffer, cl_uchar{1});
    ok(enqueue(there, add, {{memory.size()}}));
    expected = added(expected, 1);
    ok(clEnqueueMigrateMemObjects(there, 1, buffer.address(), CL_MIGRATE_MEM_OBJECT_HOST, 0,
                                  nullptr, nullptr));
    ok(clFinish(there));
  }
  CHECK((read<std::uint8_t>(buffer) == expected));
}

TEST_CASE_METHOD(Fixture, "A copy of very many thin rows moves them and nothing else") {
  const std::size_t width = GENERATE(3, 4, 16);
  constexpr std::size_t rows = 300'001;
  const Bytes source = random_bytes(2 * width * rows, 1);
  Bytes expected = random_bytes(3 * width * rows, 2);
  const Buffer from = upload(source);
  const Buffer to = upload(expected);
  const std::size_t origin[] = {0, 0, 0};
  const std::size_t shifted[] = {width, 0, 0};
  const std::size_t region[] = {width, rows, 1};
  ok(clEnqueueCopyBufferRect(queue, from, to, origin, shifted, region, 2 * width, 0, 3 * width, 0,
                             0, nullptr, nullptr));
  for (std::size_t row = 0; row < rows; ++row) {
    std::copy_n(&source[2 * width * row], width, &expected[3 * width * row + width]);
  }
  CHECK((read<std::uint8_t>(to) == expected));
}

TEST_CASE_METHOD(Fixture, "A wide pattern fills a large range to its last byte") {
  const Bytes pattern = random_bytes(GENERATE(8, 16, 128), 4);
  // With 8 bytes, neither end is on a 16-byte boundary.
  const std::size_t size = (33 << 20) + 6 * pattern.size();
  Bytes expected(size + 2 * pattern.size(), 1);
  const Buffer buffer = upload(expected);
  ok(clEnqueueFillBuffer(queue, buffer, pattern.data(), pattern.size(), pattern.size(), size, 0,
                         nullptr, nullptr));
  std::uint8_t* first = &expected[pattern.size()];
  std::ranges::copy(pattern, first);
  for (std::size_t done = pattern.size(); done < size; done *= 2) {
    std::copy_n(first, std::min(done, size - done), first + done);
  }
  CHECK((read<std::uint8_t>(buffer) == expected));
}

TEST_CASE_METHOD(Fixture, "Large transfers of odd sizes keep every byte") {
  const std::size_t size = (GENERATE(1, 9, 33, 257) << 20) + 77;
  Bytes bytes(size);
  for (std::size_t index = 0; index < size; ++index) bytes[index] = index % 251;
  const Buffer buffer = make_buffer(size);
  ok(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, bytes.data(), 0, nullptr, nullptr));
  CHECK((read<std::uint8_t>(buffer) == bytes));
}

}  // namespace
}  // namespace clutch::test
