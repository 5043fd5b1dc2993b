// The passes that shape code for a GPU must keep its meaning. A GPU runs them always, and the CPU
// device when an option asks.

#include <sys/mman.h>
#include <unistd.h>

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
  void check_changed(const std::string& pass, const Program& program) const {
    if (device_info<cl_device_type>(CL_DEVICE_TYPE) != CL_DEVICE_TYPE_CPU) return;
    const std::string log = build_log(program);
    INFO(log);
    CHECK(log.find(pass + " changed") != std::string::npos);
  }

  Kernel changed_kernel(const std::string& pass, const std::string& source) const {
    const Program program = build(source, "-clutch-gpu-passes");
    check_changed(pass, program);
    return Kernel(create(clCreateKernel, program, "k"));
  }

  void check(const std::string& pass, const Sample& sample,
             std::initializer_list<std::array<int, 3>> launches) const {
    INFO(sample.source);
    const Program program = build(
        "kernel void k(global uint* out, global const uint* in, int a, int b, int c) {"
        "  const int id = get_global_id(0); uint sum = 1;" +
            sample.source + "out[id] = sum; }",
        "-clutch-gpu-passes");
    check_changed(pass, program);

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

TEST_CASE_METHOD(PassFixture, "A search ends at the first element that passes, or at its bound") {
  // The last of each launch's numbers sets how rare such elements are.
  const std::initializer_list<std::array<int, 3>> launches = {
      {0, 0, 1},   {0, 15, 0},  {0, 16, 0},   {0, 17, 0},   {3, 247, 0},
      {0, 240, 1}, {5, 240, 4}, {0, 247, 16}, {1, 200, 255}};
  check("SkipThroughSearches", SAMPLE(int n = a + id; for (; n < b; ++n) {
          if (in[n] >> 24 < (unsigned)c) break;
        } sum = n;),
        launches);
  check("SkipThroughSearches",
        SAMPLE(
            int n = 0, odd = 1; for (; n != b / 2; ++n, odd += 2) {
              if ((in[2 * n + id] >> 24) + n < (unsigned)(c + a * 9)) {
                sum = odd;
                break;
              }
            }),
        launches);
  // The second search starts where the first has ended.
  check("SkipThroughSearches",
        SAMPLE(int n = id + 1; while (in[n] >> 24 >= (unsigned)c) {
          if (++n >= b) goto none;
        } while (n < b && in[n] >> 24 < 250)++ n;
               sum = n; none :;),
        launches);
  // Its index wraps.
  check("SkipThroughSearches", SAMPLE(int n = 0; for (; n < b; ++n) {
          if (in[(unsigned char)(n + a * 50 + id)] >> 24 < (unsigned)c) break;
        } sum = n;),
        launches);
}

TEST_CASE_METHOD(PassFixture, "A search of a table finds each of its entries") {
  std::string source = "constant ushort squares[45] = {";
  std::vector<cl_int> roots;
  for (int root = 0; root < 45; ++root) {
    source += std::to_string(root * root) + ",";
    roots.resize(root * root + 1, root);
  }
  const Kernel kernel = changed_kernel("SkipThroughSearches", source + R"(};
    kernel void k(global int* roots, int bound) {
      int root = get_global_id(0) % 2;
      while (root < bound && squares[root] < get_global_id(0)) ++root;
      roots[get_global_id(0)] = root;
    })");
  const Buffer out = make_buffer(roots.size() * sizeof(cl_int));
  run(kernel, {{roots.size()}}, out, cl_int{1000});
  CHECK(read<cl_int>(out) == roots);
}

TEST_CASE_METHOD(PassFixture, "A search with a distant bound reads no page beyond its find") {
  const Kernel kernel = changed_kernel("SkipThroughSearches", R"(
    kernel void k(global int* places, global const int* words, int bound) {
      int at = get_global_id(0);
      while (at < bound && words[at] == 0) ++at;
      places[get_global_id(0)] = at;
    })");
  const auto page = static_cast<std::size_t>(getpagesize());
  auto* pages = static_cast<cl_int*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  const auto last = static_cast<cl_int>(page / sizeof(cl_int) - 1);
  REQUIRE(mprotect(pages + last + 1, page, PROT_NONE) == 0);
  pages[last] = 1;
  {
    const Buffer words(
        create(clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, page, pages));
    const Buffer out = make_buffer(20 * sizeof(cl_int));
    run(kernel, {{20}}, out, words, cl_int{INT_MAX});
    CHECK(read<cl_int>(out) == std::vector(20, last));
  }
  munmap(pages, 2 * page);
}

TEST_CASE_METHOD(PassFixture, "A load starts early only if no store between can change it") {
  const Kernel kernel = changed_kernel("HoistLoads", R"(
    kernel void k(global int* words, int other) {
      int sum = 0;
      #pragma unroll
      for (int at = 0; at < 6; ++at) {
        sum = sum * 10 + words[at * 2];
        words[at * 2 + 1] = sum;
        if (at == 2) words[other] = 9;
      }
    })");
  const Buffer words = upload<cl_int>({1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0});
  run(kernel, {{1}}, words, cl_int{8});
  CHECK(read<cl_int>(words) == std::vector{1, 1, 2, 12, 3, 123, 4, 1234, 9, 12349, 6, 123496});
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
