// A variant may run several work-groups in each of its own. With CLUTCH_SPECIALIZE=always, every
// kernel that allows it runs three at once.

#include <functional>
#include <numeric>
#include <sstream>

#include "support/fixture.h"
#include "support/process.h"

namespace clutch::test {
namespace {

using Words = std::vector<cl_uint>;

struct Interleaved : Fixture {
  /// Runs a kernel that takes `out` and then `arguments`, and compares each word of `out`.
  void check(const std::string& name, const std::string& rest, const Range& range,
             const std::function<cl_uint(cl_uint)>& expected_at, const auto&... arguments) const {
    CAPTURE(name);
    const std::size_t items =
        std::reduce(range.global.begin(), range.global.end(), std::size_t{1}, std::multiplies());
    // No group beyond the range may write the second half.
    Words expected(2 * items, 7);
    const Buffer out = upload(expected);
    for (cl_uint at = 0; at < items; ++at) expected[at] = expected_at(at);
    run(build_kernel("kernel void " + name + "(global uint* out" + rest), range, out, arguments...);
    CHECK(read<cl_uint>(out) == expected);
  }
};

TEST_CASE_METHOD(Interleaved, "child: kernels whose groups are interleaved", "[.child]") {
  const cl_uint groups = GENERATE(1, 6, 7, 8);
  CAPTURE(groups);
  check("ids", R"() {
        out[get_global_id(1) * get_global_size(0) + get_global_id(0)] =
            get_num_groups(1) * 1000 + get_group_id(1) * 10 + get_local_id(0);
      })",
        {{4, std::size_t{groups} * 2}, {4, 2}},
        [&](cl_uint at) { return groups * 1000 + at / 8 * 10 + at % 4; });
  check(
      "tiles", R"(, local uint* first, local uint* second) {
        local uint own[40];
        const uint lid = get_local_id(0), id = get_global_id(0);
        own[lid] = id, first[lid] = id * 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint value = own[39 - lid];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_group_id(0) % 2 == 0) {
          second[lid] = first[39 - lid];
          barrier(CLK_LOCAL_MEM_FENCE);
          value = second[(lid + 1) % 40];
        }
        out[id] = value;
      })",
      {{std::size_t{groups} * 40}, {40}},
      [](cl_uint at) {
        const cl_uint last = at / 40 * 40 + 39;
        return at / 40 % 2 == 0 ? 2 * (last - (at + 1) % 40) : last - at % 40;
      },
      Local{160}, Local{160});

#define BRANCHES                                           \
  for (unsigned i = 0; i < id % 11; ++i) {                 \
    if ((sum + i) % 3 == 0) continue;                      \
    for (unsigned j = i; j < id % 7 + 3; ++j) {            \
      sum = sum * 5 + j;                                   \
      if (sum % 13 == 0) break;                            \
      if (sum % 29 == 0) i = 99;                           \
    }                                                      \
    if (sum % 17 == 0) break;                              \
    sum += sum % 4 == 0 ? 90 / (id % 11) : (sum % 4) << 9; \
  }
#define TEXT_OF(...) #__VA_ARGS__
#define EXPANDED_TEXT_OF(...) TEXT_OF(__VA_ARGS__)
  check("branches",
        ") { uint id = get_global_id(0), sum = id;" EXPANDED_TEXT_OF(BRANCHES) "out[id] = sum; }",
        {{std::size_t{groups} * 33}, {33}}, [](cl_uint id) {
          cl_uint sum = id;
          BRANCHES
          return sum;
        });
}

TEST_CASE_METHOD(Interleaved, "child: launches that cannot be interleaved", "[.child]") {
  const std::size_t bytes = device_info<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE);
  const cl_uint last = bytes / sizeof(cl_uint) - 1;
  // Three times the reported size is beyond the true one on most devices.
  check(
      "large", R"(, local uint* tile, uint last) {
        tile[last - get_local_id(0)] = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = tile[last - (get_local_id(0) ^ 1)];
      })",
      {{64}, {8}}, [](cl_uint at) { return at ^ 1; }, Local{bytes}, last);
}

TEST_CASE_METHOD(Interleaved, "child: work-items that return before a barrier", "[.child]") {
  const Range range{{256}, {64}};
  check(
      "padded", R"(, uint n) {
        local uint tile[64];
        const uint lid = get_local_id(0), id = get_global_id(0);
        if (id > n) { tile[lid] = 77; return; }
        tile[lid] = id;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = tile[63 - lid];
      })",
      range, [](cl_uint at) { return at > 200          ? 7
                                     : (at ^ 63) > 200 ? 77
                                                       : at ^ 63; },
      cl_uint{200});
  check(
      "short_of_range", R"(, uint n) {
        local uint tile[64];
        const uint lid = get_local_id(0), id = get_global_id(0);
        if (lid >= n - get_group_id(0) * 2) return;
        tile[lid] = id;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = tile[lid / 2];
      })",
      range,
      [](cl_uint at) { return at % 64 >= 40 - at / 64 * 2 ? 7 : at / 64 * 64 + at % 64 / 2; },
      cl_uint{40});
}

TEST_CASE_METHOD(Interleaved, "child: loops whose counts depend on an id", "[.child]") {
  const cl_uint limit = GENERATE(320, 321, 383);
  check(
      "strides", R"(, int limit) {
        uint sum = 0;
        for (int i = get_global_id(0); i < limit; i += 64) sum = sum * 3 + i * i;
        out[get_global_id(0)] = sum;
      })",
      {{64}, {16}},
      [&](cl_uint id) {
        cl_uint sum = 0;
        for (cl_uint i = id; i < limit; i += 64) sum = sum * 3 + i * i;
        return sum;
      },
      limit);
}

TEST_CASE_METHOD(Fixture, "child: loads after loops and barriers", "[.child]") {
  const Program program = build(R"(
    kernel void k(global int* out, global const int* in) {
      for (int turn = 0; turn < in[0]; ++turn) out[turn] = out[turn] * 3 + 1;
      out[3] = in[1] * 100 + out[2];
    }
    void pass_on(global int* restrict to, global const int* restrict from, size_t id) {
      to[id] = from[(id + 33) % 256] + 1;
    }
    kernel void swap(global int* words) {
      for (int turn = 0; turn < words[512]; ++turn) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        pass_on(words + (turn + 1) % 2 * 256, words + turn % 2 * 256, get_local_id(0));
      }
    })",
                                "-clutch-gpu-passes");
  const Buffer out = upload<cl_int>({1, 2, 3, 4});
  run(Kernel(create(clCreateKernel, program, "k")), {{1}}, out, upload<cl_int>({3, 6}));
  CHECK(read<cl_int>(out) == std::vector{4, 7, 10, 610});

  Words start(513);
  start.back() = 50;
  const Buffer words = upload(start);
  run(Kernel(create(clCreateKernel, program, "swap")), {{256}, {256}}, words);
  CHECK(std::ranges::count(read<cl_uint>(words), 50) == 257);
}

TEST_CASE_METHOD(Fixture, "Interleaved groups keep their own ids, local memory and paths") {
  const TemporaryFolder folder;
  check_child("child: kernels whose groups are interleaved",
              {{"CLUTCH_SPECIALIZE", "always"}, {"CLUTCH_TRACE", folder.path() / "trace.json"}});
  const bool is_amd = device_info<cl_uint>(CL_DEVICE_VENDOR_ID) == 0x1002 &&
                      device_info<cl_device_type>(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_GPU;
  std::istringstream trace(read_file(folder.path() / "trace.json"));
  std::size_t interleaved = 0;
  for (std::string line; std::getline(trace, line);)
    interleaved += contains(line, "3 groups at once");
  CHECK(interleaved == (is_amd ? 0 : 12));
}

TEST_CASE("A forced variant keeps local memory, early returns, turns and the order of loads") {
  for (const char* name :
       {"child: launches that cannot be interleaved",
        "child: work-items that return before a barrier",
        "child: loops whose counts depend on an id", "child: loads after loops and barriers"}) {
    check_child(name, {{"CLUTCH_SPECIALIZE", "always"}});
  }
}

}  // namespace
}  // namespace clutch::test
