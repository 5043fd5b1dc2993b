// What the compiler does to a kernel, seen in its results.

#include <climits>
#include <numeric>

#include "support/fixture.h"

namespace clutch::test {
namespace {

using Ints = std::vector<cl_int>;

struct LanguageFixture : Fixture {
  /// Runs a kernel whose first argument is a buffer that starts as `data`, and returns its end.
  template <class... Args>
  Ints result_of(cl_kernel kernel, const Range& range, const Ints& data,
                 const Args&... arguments) const {
    const Buffer buffer = upload(data);
    run(kernel, range, buffer, arguments...);
    return read<cl_int>(buffer);
  }
};

TEST_CASE_METHOD(LanguageFixture, "Private values and arrays survive barriers in loops and calls") {
  const Kernel kernel = build_kernel(R"(
    int from_next(local int* restrict slots, int value) {
      const int me = get_local_id(1) * 4 + get_local_id(0);
      barrier(CLK_LOCAL_MEM_FENCE);
      slots[me] = value;
      barrier(CLK_LOCAL_MEM_FENCE);
      return slots[(me + 1) % 8];
    }
    kernel void k(global int* data, int turns) {
      local int slots[8];
      const int me = get_local_id(1) * 4 + get_local_id(0);
      int history[4], a = data[me], b = 100;
      for (int turn = 0; turn < turns; ++turn) {
        history[turn] = a;
        if (turn != 1) a = from_next(slots, a);
        const int kept = a;
        a = b;
        b = kept;
      }
      data[me] = history[turns - 1] * 1000 + a;
    })",
                                     GENERATE("", "-cl-opt-disable"));
  CHECK(result_of(kernel, {{4, 2}, {4, 2}}, {0, 1, 2, 3, 4, 5, 6, 7}, 4) ==
        Ints{100002, 100003, 100004, 100005, 100006, 100007, 100000, 100001});
}

TEST_CASE_METHOD(LanguageFixture, "Work-items that leave early do not hold up a barrier") {
  const Kernel kernel = build_kernel(R"(
    kernel void k(global int* data) {
      local int slots[2];
      const int me = get_local_id(0);
      data[me] += 1;
      if (me >= 2) return;
      slots[me] = me + 5;
      barrier(CLK_LOCAL_MEM_FENCE);
      data[me] += slots[1 - me];
    })");
  CHECK(result_of(kernel, {{4}, {4}}, Ints(4)) == Ints{7, 6, 1, 1});
}

TEST_CASE_METHOD(LanguageFixture, "Each work-item has its own copy of a structure argument") {
  struct alignas(128) Table {
    cl_int values[4];
  };
  const Program program = build(R"(
    typedef struct { int values[4]; } __attribute__((aligned(128))) Table;
    kernel void inner(global int* out, char at, Table table) {
      table.values[at] += 10;
      out[get_global_id(0)] = table.values[at];
    }
    kernel void k(global int* out, char at, Table table) {
      table.values[at] += get_global_id(0);
      inner(out, at, table);
      out[get_global_id(0)] += 100 * table.values[at];
    })");
  CHECK(result_of(Kernel(create(clCreateKernel, program, "k")), {{3}, {3}}, Ints(3), cl_char{2},
                  Table{{1, 2, 3, 4}}) == Ints{313, 414, 515});
}

TEST_CASE_METHOD(LanguageFixture, "A generic pointer knows its address space") {
  const std::string options = GENERATE("-DWAIT=", "-DWAIT=barrier(0)");
  const Kernel kernel = build_kernel(R"(
    __attribute__((noinline)) int space_of(int* p) {
      return (to_global(p) != 0) * 100 + (to_local(p) != 0) * 10 + (to_private(p) != 0);
    }
    kernel void k(global int* data, local int* argument) {
      local int declared;
      int own;
      int* pointers[] = {data, argument + 3, &declared, &own};
      WAIT;
      data[get_global_id(0)] = space_of(pointers[data[get_global_id(0)]]);
    })",
                                     "-cl-std=CL3.0 " + options);
  CHECK(result_of(kernel, {{4}, {4}}, {0, 1, 2, 3}, Local{16}) == Ints{100, 10, 10, 1});
}

TEST_CASE_METHOD(LanguageFixture, "A null pointer stays null in another address space") {
  const Kernel kernel = build_kernel(R"(
    kernel void k(global int* data) {
      local int* none = 0;
      int* pointers[] = {none, data};
      data[1] = pointers[data[0]] == 0;
      data[2] = (local int*)pointers[data[0]] == none;
      data[3] = (int*)none == 0;
    })",
                                     "-cl-std=CL3.0");
  CHECK(result_of(kernel, {{1}}, Ints(4)) == Ints{0, 1, 1, 1});
}

TEST_CASE_METHOD(LanguageFixture, "Program-scope variables last between launches of any kind") {
  const Kernel kernel = build_kernel(R"(
    int counts[2] = {0, 40};
    global int* global count = &counts[1];
    kernel void k(global int* out) { *out = ++*count; })",
                                     GENERATE("-cl-std=CL2.0", "-cl-std=CL3.0"));
  CHECK(result_of(kernel, {{1}}, {0}) == Ints{41});
  CHECK(result_of(kernel, {{1}, {1}, {7}}, {0}) == Ints{42});
}

TEST_CASE_METHOD(LanguageFixture, "Integer division by zero or with overflow does not trap") {
  const Kernel kernel = build_kernel(R"(
    kernel void k(global int* data) {
      const int4 quotients = vload4(0, data) / vload4(1, data);
      vstore4(quotients + (int4)(data[0] % data[4], data[1] % data[5], 0, 0), 0, data);
    })");
  const Ints result = result_of(kernel, {{1}}, {1, INT_MIN, -9, 8, 0, -1, 2, 4});
  CHECK(result[2] == -4);
  CHECK(result[3] == 2);
}

TEST_CASE_METHOD(LanguageFixture, "Large copies and conversions that need a library work") {
  const Kernel kernel = build_kernel(R"(
    typedef struct { int values[1000]; } Block;
    kernel void k(global int* data) {
      global Block* blocks = (global Block*)data;
      blocks[0] = blocks[1];
      vstore_half((double)data[2], 0, (global half*)data);
      data[1] = 1000 * native_cos((float)data[1]) + 0.5f;
    })");
  Ints data(2000);
  std::iota(data.begin() + 1002, data.end(), 3);
  const Ints result = result_of(kernel, {{1}}, data);
  CHECK(result[0] == 0x4200);
  CHECK(result[1] == 1000);
  CHECK(result[999] == 1000);
}

TEST_CASE_METHOD(LanguageFixture, "A local fence keeps a warp in step, also in divergent code",
                 "[hardware]") {
  const Kernel kernel = build_kernel(R"(
    kernel void k(global int* data) {
      local int sums[32];
      const int lane = get_local_id(0);
      sums[lane] = data[lane];
      mem_fence(CLK_LOCAL_MEM_FENCE);
      for (int step = 16; step > 0; step /= 2) {
        if (lane < step) sums[lane] += sums[lane + step];
        mem_fence(CLK_LOCAL_MEM_FENCE);
      }
      if (data[lane] % 2 != 0) mem_fence(CLK_LOCAL_MEM_FENCE);
      barrier(CLK_LOCAL_MEM_FENCE);
      data[lane] = sums[0];
    })");
  Ints data(32);
  std::iota(data.begin(), data.end(), 1);
  CHECK(result_of(kernel, {{32}, {32}}, data) == Ints(32, 528));
}

TEST_CASE_METHOD(LanguageFixture, "A local fence orders one warp's stores for another warp") {
  // Bank conflicts make the stores of the data slow, and the store of the flag is quick.
  const Kernel kernel = build_kernel(R"(
    kernel void k(global int* stale) {
      local int data[4][32 * 32], flag[4][32];
      const int pair = get_local_id(0) / 32 % 4, lane = get_local_id(0) % 32;
      data[pair][lane * 32] = flag[pair][lane] = 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int turn = 1; turn < 2000; ++turn) {
        if (get_local_id(0) < 128) {
          data[pair][lane * 32] = turn;
          mem_fence(CLK_LOCAL_MEM_FENCE);
          flag[pair][lane] = turn;
        } else {
          const int announced = flag[pair][31 - lane];
          mem_fence(CLK_LOCAL_MEM_FENCE);
          if (data[pair][(31 - lane) * 32] < announced) atomic_inc(stale);
        }
      }
    })");
  CHECK(result_of(kernel, {{std::size_t{256} * 16}, {256}}, Ints{0}) == Ints{0});
}

TEST_CASE_METHOD(Fixture, "Each byte of a word indexes its own entry of a local table") {
  const Buffer words = upload<cl_uint>({0xF0'80'03'FF});
  run(build_kernel(R"(kernel void k(global uint* p, local uint* table) {
        const uint word = *p;
        for (int i = 0; i < 257; ++i) table[i] = i ^ 1;
        *p = table[word >> 24] | table[word >> 16 & 255] << 8 |
             table[(word >> 8 & 255) + 1] << 16 | table[word & 255] << 24;
      })"),
      {{1}}, words, Local{257 * sizeof(cl_uint)});
  CHECK(read<cl_uint>(words)[0] == 0xFE'05'81'F1);
}

}  // namespace
}  // namespace clutch::test
