#include <algorithm>
#include <array>
#include <numeric>

#include "support/fixture.h"

namespace clutch::test {
namespace {

/// Each work-item checks what it is told against the range, and counts itself in its own cell.
constexpr const char* census_source = R"(
  kernel void k(global int* cells, ulong4 size, ulong4 offset, ulong4 group, uint dimensions) {
    const ulong sizes[] = {size.x, size.y, size.z}, offsets[] = {offset.x, offset.y, offset.z};
    const ulong groups[] = {group.x, group.y, group.z};
    bool right = get_work_dim() == dimensions;
    ulong cell = 0;
    for (int d = 2; d >= 0; --d) {
      const ulong id = get_global_id(d) - offsets[d];
      const ulong whole = groups[d] ? groups[d] : ENQUEUED_SIZE(d);
      right &= get_global_size(d) == sizes[d] && get_global_offset(d) == offsets[d];
      right &= get_group_id(d) == id / whole && get_local_id(d) == id % whole;
      right &= get_num_groups(d) == (sizes[d] + whole - 1) / whole;
      right &= get_local_size(d) == min(whole, sizes[d] - id / whole * whole);
      cell = cell * sizes[d] + id;
    }
    atomic_add(cells + cell, right ? 1 : 1000);
  })";

constexpr const char* uniform = "-DENQUEUED_SIZE=get_local_size";
constexpr const char* non_uniform = "-DENQUEUED_SIZE=get_enqueued_local_size -cl-std=CL3.0";

cl_ulong4 padded(const std::vector<std::size_t>& sizes, cl_ulong unused) {
  cl_ulong4 all{{unused, unused, unused, unused}};
  std::ranges::copy(sizes, all.s);
  return all;
}

struct RangeFixture : Fixture {
  /// Whether each ran once, and saw the right ids and sizes.
  bool every_item_is_right(const Range& range, const char* options) const {
    const cl_ulong4 size = padded(range.global, 1);
    const std::vector<cl_int> zeros(size.s[0] * size.s[1] * size.s[2]);
    const Buffer cells = upload(zeros);
    run(build_kernel(census_source, options), range, cells, size, padded(range.offset, 0),
        padded(range.local, 0), static_cast<cl_uint>(range.global.size()));
    return std::ranges::all_of(read<cl_int>(cells), [](cl_int count) { return count == 1; });
  }
};

TEST_CASE_METHOD(RangeFixture, "Ranges of one, two and three dimensions run each item once") {
  CHECK(every_item_is_right({{96}, {32}}, uniform));
  CHECK(every_item_is_right({{12, 10}, {4, 5}}, uniform));
  CHECK(every_item_is_right({{6, 4, 10}, {3, 2, 5}}, uniform));
}

TEST_CASE_METHOD(RangeFixture, "With no local size, any range runs") {
  const char* options = GENERATE(as<const char*>(), uniform, non_uniform);
  CHECK(every_item_is_right({{1}}, options));
  CHECK(every_item_is_right({{10007}}, options));
  CHECK(every_item_is_right({{1, 4096}}, options));
  CHECK(every_item_is_right({{37, 5, 67}}, options));
}

TEST_CASE_METHOD(RangeFixture, "Offsets have 64 bits") {
  CHECK(every_item_is_right({{8, 4, 2}, {4, 2, 1}, {3, std::size_t{1} << 40, SIZE_MAX - 2}},
                            uniform));
}

TEST_CASE_METHOD(RangeFixture, "A range may have more than 65535 groups in y and z") {
  CHECK(every_item_is_right({{2, 70'000}, {2, 1}}, uniform));
  CHECK(every_item_is_right({{1, 1, 140'001}, {1, 1, 2}}, non_uniform));
}

TEST_CASE_METHOD(RangeFixture, "OpenCL C 3.0 kernels may end in partial groups") {
  CHECK(every_item_is_right({{5}, {8}}, non_uniform));
  CHECK(every_item_is_right({{10, 7, 5}, {4, 3, 2}, {1, 2, 3}}, non_uniform));
}

TEST_CASE_METHOD(Fixture, "A prime range runs once for each item, and is suggested a divisor") {
  constexpr std::size_t size = 100'003;
  const Kernel kernel = build_kernel("kernel void k(global int* p) { p[get_global_id(0)] += 1; }");
  const Buffer cells = upload(std::vector<cl_int>(size + 1));
  run(kernel, {{size}}, cells);
  const std::vector<cl_int> counts = read<cl_int>(cells);
  CHECK(std::count(counts.begin(), counts.end() - 1, 1) == size);
  CHECK(counts.back() == 0);

  const auto suggest = reinterpret_cast<cl_int (*)(cl_command_queue, cl_kernel, cl_uint,
                                                   const size_t*, const size_t*, size_t*)>(
      clGetExtensionFunctionAddressForPlatform(platform, "clGetKernelSuggestedLocalWorkSizeKHR"));
  std::size_t local = 0;
  ok(suggest(queue, kernel, 1, nullptr, &size, &local));
  CHECK(local == 1);
  CHECK(suggest(queue, kernel, 1, nullptr, &size, nullptr) == CL_INVALID_VALUE);
  CHECK(suggest(queue, kernel, 1, nullptr, nullptr, &local) == CL_INVALID_GLOBAL_WORK_SIZE);
}

TEST_CASE_METHOD(Fixture,
                 "A kernel that cannot see its groups runs each item of an odd range once") {
  const char* options = GENERATE(as<const char*>(), "", "-cl-std=CL3.0");
  const Kernel kernel = build_kernel(R"(
    #define ID(d) (get_global_id(d) - get_global_offset(d))
    kernel void k(global int* cells, int count) {
      const bool inside = ID(0) < get_global_size(0) && ID(1) < get_global_size(1) &&
                          ID(2) < get_global_size(2);
      const size_t cell = (ID(2) * get_global_size(1) + ID(1)) * get_global_size(0) + ID(0);
      atomic_inc(cells + (inside ? cell : count));
    })",
                                     options);
  std::vector<Range> ranges{{{257, 31, 7}}, {{1031}}, {{3, 1031}}, {{67, 3, 131}, {}, {5, 6, 7}}};
  if (*options != 0) ranges.push_back({{10, 7, 5}, {4, 3, 2}});
  if (*options != 0) ranges.push_back({{1, 140'001}, {1, 2}});
  for (const Range& range : ranges) {
    const cl_ulong4 size = padded(range.global, 1);
    std::vector<cl_int> expected(size.s[0] * size.s[1] * size.s[2], 1);
    const auto count = static_cast<cl_int>(expected.size());
    expected.push_back(0);
    const Buffer cells = upload(std::vector<cl_int>(expected.size()));
    run(kernel, range, cells, count);
    CAPTURE(range.global);
    CHECK((read<cl_int>(cells) == expected));
  }
}

TEST_CASE_METHOD(Fixture, "Short loops take each turn once, however many they have") {
  const Kernel kernel = build_kernel(R"(
    kernel void k(global int* sums, global const int* values) {
      const int me = get_global_id(0);
      int sum = 0;
      for (int i = 0; i < (me % 2 ? 16 : 1); ++i) sum += values[i];
      for (int i = 0; i < me; ++i) if (i % 3 != 1) sum += 1000 * values[i];
      sums[me] = sum;
    })");
  std::vector<cl_int> values(16);
  std::iota(values.begin(), values.end(), 1);
  std::vector<cl_int> expected;
  for (int me = 0, branching = 0; me < 16; ++me) {
    expected.push_back((me % 2 != 0 ? 136 : 1) + branching);
    if (me % 3 != 1) branching += 1000 * values[me];
  }
  const Buffer sums = make_buffer(16 * sizeof(cl_int));
  run(kernel, {{16}}, sums, upload(values));
  CHECK(read<cl_int>(sums) == expected);
}

TEST_CASE_METHOD(Fixture, "A loop that strides over a range takes each turn once") {
  const Kernel kernel = build_kernel(R"(
    kernel void k(global uint* sums, global const uint* values, int count) {
      uint sum = 0;
      for (int i = get_global_id(0); i < count; i += get_global_size(0)) sum = 3 * sum + values[i];
      sums[get_global_id(0)] = sum;
    })");
  std::vector<cl_uint> values(100);
  std::iota(values.begin(), values.end(), 1);
  const Buffer sums = make_buffer(7 * sizeof(cl_uint));
  for (const cl_int count : {0, 3, 31, 60, 100}) {
    std::vector<cl_uint> wanted(7);
    for (cl_int i = 0; i < count; ++i) wanted[i % 7] = 3 * wanted[i % 7] + values[i];
    run(kernel, {{7}}, sums, upload(values), count);
    CHECK(read<cl_uint>(sums) == wanted);
  }
}

TEST_CASE_METHOD(Fixture, "A range may have more than 2^32 items", "[hardware]") {
  const std::size_t size = (std::size_t{1} << 32) + 1024;
  const Buffer out = upload<cl_ulong>({0});
  run(build_kernel("kernel void k(global ulong* out) {"
                   "  if (get_global_id(0) == get_global_size(0) - 1) *out = get_global_id(0); }"),
      {{size}}, out);
  CHECK(read<cl_ulong>(out)[0] == size - 1);
}

TEST_CASE_METHOD(Fixture, "An empty range runs nothing and completes") {
  const Kernel kernel = build_kernel("kernel void k(global int* count) { atomic_inc(count); }");
  const Buffer count = upload<cl_int>({0});
  set_arguments(kernel, count);
  Event done;
  ok(enqueue(queue, kernel, {{4, 0}}, done.out()));
  ok(clWaitForEvents(1, done.address()));
  CHECK(read<cl_int>(count)[0] == 0);
}

TEST_CASE_METHOD(Fixture, "A bad range gets its code") {
  const Kernel kernel = build_kernel("kernel void k() {}");
  const auto limits = device_info<std::array<std::size_t, 3>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  CHECK(enqueue(queue, kernel, {{10}, {4}}) == CL_INVALID_WORK_GROUP_SIZE);
  CHECK(enqueue(queue, kernel, {{4, 4}, {4, 0}}) == CL_INVALID_WORK_GROUP_SIZE);
  CHECK(enqueue(queue, kernel, {{limits[0], 2}, {limits[0], 2}}) == CL_INVALID_WORK_GROUP_SIZE);
  CHECK(enqueue(queue, kernel, {{limits[0] + 1}, {limits[0] + 1}}) == CL_INVALID_WORK_ITEM_SIZE);
  CHECK(enqueue(queue, kernel, {{4}, {}, {SIZE_MAX - 1}}) == CL_INVALID_GLOBAL_OFFSET);
  CHECK(enqueue(queue, kernel, {{SIZE_MAX, SIZE_MAX}}) == CL_INVALID_GLOBAL_WORK_SIZE);
  CHECK(enqueue(queue, kernel, {{SIZE_MAX}, {1}}) == CL_OUT_OF_RESOURCES);
}

TEST_CASE_METHOD(Fixture, "A required group size is the default, and the only one allowed") {
  const Kernel kernel = build_kernel(
      "__attribute__((reqd_work_group_size(6, 1, 1)))"
      "kernel void k(global int* out) { *out = get_local_size(0); }");
  const Buffer out = make_buffer(sizeof(cl_int));
  run(kernel, {{24}}, out);
  CHECK(read<cl_int>(out)[0] == 6);
  CHECK(enqueue(queue, kernel, {{24}, {4}}) == CL_INVALID_WORK_GROUP_SIZE);
}

TEST_CASE_METHOD(Fixture, "Launches with and without an offset share the program's variables") {
  const Kernel kernel = build_kernel(
      "global int calls = 10; kernel void k(global int* out) { *out = ++calls; }", "-cl-std=CL3.0");
  const Buffer out = make_buffer(sizeof(cl_int));
  run(kernel, {{1}}, out);
  run(kernel, {{1}, {}, {5}}, out);
  CHECK(read<cl_int>(out)[0] == 12);
}

}  // namespace
}  // namespace clutch::test
