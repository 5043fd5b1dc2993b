// The passes that shape code for a GPU must keep its meaning. A GPU runs them always, and the CPU
// device when an option asks.

#include <algorithm>
#include <array>
#include <climits>
#include <initializer_list>

#include "support/fixture.h"

namespace clutch::test {
namespace {

/// Statements that add to `sum`, from the table `in`, the work-item's `id`, and `a`, `b` and `c`.
struct Sample {
  std::string source;
  void (*on_host)(cl_uint& sum, const cl_uint* in, int id, int a, int b, int c);
};

#define ON_HOST(...)                                                                          \
  [](cl_uint& sum, const cl_uint* in, int id, [[maybe_unused]] int a, [[maybe_unused]] int b, \
     [[maybe_unused]] int c) { __VA_ARGS__ }
#define TEXT_OF(...) #__VA_ARGS__
/// Statements that mean the same in OpenCL C and in C++.
#define SAMPLE(...) \
  Sample { TEXT_OF(__VA_ARGS__), ON_HOST(__VA_ARGS__) }

struct PassFixture : Fixture {
  void check(const std::string& pass, const Sample& sample,
             std::initializer_list<std::array<int, 3>> launches) const {
    INFO(sample.source);
    const Program program = build(
        "kernel void k(global uint* out, global const uint* in, int a, int b, int c) {"
        "  const int id = get_global_id(0); uint sum = 1;" +
            sample.source + "out[id] = sum; }",
        "-clutch-gpu-passes");
    if (device_info<cl_device_type>(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU) {
      const std::string log = build_log(program);
      INFO(log);
      CHECK(log.find(pass + " changed") != std::string::npos);
    }

    std::vector<cl_uint> table(256);
    std::ranges::generate(table, [x = 1U]() mutable { return x = x * 1664525 + 1013904223; });
    constexpr int items = 9;
    const Buffer in = upload(table);
    const Buffer out = make_buffer(items * sizeof(cl_uint));
    const Kernel kernel(create(clCreateKernel, program, "k"));
    for (const auto [a, b, c] : launches) {
      CAPTURE(a, b, c);
      std::vector<cl_uint> expected(items, 1);
      for (int id = 0; id < items; ++id) sample.on_host(expected[id], table.data(), id, a, b, c);
      run(kernel, {{items}}, out, in, a, b, c);
      CHECK(read<cl_uint>(out) == expected);
    }
  }
};

TEST_CASE_METHOD(PassFixture, "A strided loop takes each of its turns once") {
  check("UnrollStridedLoops",
        SAMPLE(for (int n = a + id; n < b; n += c) sum = sum * 3 + in[n & 255];),
        {{0, 0, 1}, {0, 9, 1}, {-7, 30, 3}, {5, 200, 9}, {INT_MIN, 1 << 29, 1 << 29}});
  check("UnrollStridedLoops",
        SAMPLE(const unsigned last = b;
               for (unsigned n = a + id; n <= last; n += c) sum = sum * 3 + in[n & 255];),
        {{0, 12, 1}, {0, 40, 4}, {20, 100, -1}, {0, INT_MAX, 0x60000000}});
  // Its start holds a division.
  check("UnrollStridedLoops",
        SAMPLE(const unsigned end = b, parts = a;
               for (unsigned n = 90U * id / parts; n < end; n += c) sum = sum * 3 + in[n & 255];),
        {{7, 0, 1}, {7, 130, 1}, {1, 900, 11}});
}

TEST_CASE_METHOD(PassFixture, "A loop with a constant stride and no known count is unrolled") {
  check("UnrollStridedLoops",
        SAMPLE(const unsigned end = b;
               for (unsigned n = a + id; n < end; n += 6) sum = sum * 3 + in[n & 255];),
        {{0, 0, 0}, {0, 25, 0}, {3, 500, 0}, {-100, -20, 0}});
}

TEST_CASE_METHOD(PassFixture, "A 32-bit counter with a 64-bit step wraps as 32 bits do") {
  check("NarrowCounters",
        SAMPLE(const size_t step = (size_t)c * (size_t)c, start = (size_t)a * 3 + id;
               for (unsigned n = start; n < (unsigned)b; n += step) sum = sum * 3 + in[n];),
        {{0, 0, 1}, {0, 200, 1}, {2, 256, 3}, {0x55555556, 256, INT_MAX}});
}

TEST_CASE_METHOD(PassFixture, "A loop whose count is one of two constants takes that count") {
  check("PrepareShortLoops",
        SAMPLE(for (int n = 0; n < (a < 2 ? 200 : 1); ++n) sum = sum * 3 + in[n + id];),
        {{0, 0, 0}, {2, 0, 0}});
}

TEST_CASE_METHOD(PassFixture, "A short loop with a branch takes the turns left over") {
  const Sample sample = SAMPLE(for (int n = a; n < b + id; ++n) {
    if (n * n < c) sum = sum * 3 + in[n + 20];
  });
  for (const char* pragma : {"", "_Pragma(\"unroll 2\")", "_Pragma(\"unroll 3\")"}) {
    check("PrepareShortLoops", {pragma + sample.source, sample.on_host},
          {{0, -1, 99}, {-9, 4, 30}, {0, 90, 5000}});
  }
}

#define FOUR(...) __VA_ARGS__ __VA_ARGS__ __VA_ARGS__ __VA_ARGS__

TEST_CASE_METHOD(PassFixture, "A long loop over a small array is unrolled in order") {
  check("UnrollArrayLoops",
        SAMPLE(
            struct { unsigned at[12]; } array = {};
            for (int n = 0; n < 12; ++n) array.at[n] = in[n + id]; for (int n = 1; n < 12; ++n) {
              FOUR(FOUR(sum = (sum * sum + (sum >> 3)) ^ a;) sum += in[sum & 255];)
              array.at[n] += sum * array.at[n - 1];
            } sum += array.at[11] ^ array.at[5];),
        {{0, 0, 0}, {77, 0, 0}});
}

TEST_CASE_METHOD(PassFixture,
                 "A long loop that only reads takes a count that four does not divide") {
  check("UnrollReadingLoops", SAMPLE(for (int n = 0; n < 103; ++n) {
          FOUR(FOUR(sum = (sum * a ^ b) + in[(sum >> 25) + n + id];))
        }),
        {{3, 0, 0}, {77, -5, 0}});
}

TEST_CASE_METHOD(PassFixture, "Vectors give the same elements when they are split") {
  check("HoistElements",
        {
          R"(for (int y = -a; y <= a; ++y) for (int x = -b; x <= b; ++x) {
              const int4 at = clamp((int4)(id, c, 3, 0) + (int4)(x, y, a, 0), 0, 5);
              sum = sum * 3 + in[at.x + 6 * at.y + 36 * at.z];
            })",
              ON_HOST(for (int y = -a; y <= a; ++y) for (int x = -b; x <= b; ++x) {
                const auto near = [](int at) { return std::clamp(at, 0, 5); };
                sum = sum * 3 + in[near(id + x) + 6 * near(c + y) + 36 * near(3 + a)];
              })
        },
        {{0, 0, 0}, {1, 2, 3}, {4, 9, 1}});
}

TEST_CASE_METHOD(PassFixture, "A product that is built on another has the same value") {
  check("ShareProducts",
        SAMPLE(unsigned x = in[id]; unsigned y = a;
               FOUR(x = y * x + y; y = x * y + x;) sum = (x * (y + b)) ^ (x * y) ^ (x * (c + b));),
        {{3, 5, 7}, {INT_MAX, INT_MIN, 1}, {-1, 1, -2}});
}

}  // namespace
}  // namespace clutch::test
