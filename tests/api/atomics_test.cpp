#include <algorithm>
#include <limits>
#include <numeric>

#include "support/fixture.h"

namespace clutch::test {
namespace {

/// What an object that starts as `start` holds after 1000 items have run `code` on it.
template <class T>
T after(const std::string& type, T start, const std::string& code) {
  const Fixture cl;
  const Buffer object = cl.upload(std::vector<T>{start});
  const std::string source =
      "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
      "kernel void k(global atomic_" +
      type + "* object) {" + "const int item = get_global_id(0);" + code + "; }";
  cl.run(cl.build_kernel(source, "-cl-std=CL3.0"), {{1000}, {50}}, object);
  return cl.read<T>(object).front();
}

TEST_CASE("Atomic updates from many groups all count") {
  CHECK(after<cl_long>("long", -1, "atomic_fetch_add(object, 1L << 32)") == (1000LL << 32) - 1);
  CHECK(after<cl_int>("int", 0,
                      "atomic_fetch_min_explicit(object, 5 - item, memory_order_acq_rel)") == -994);
  CHECK(after<cl_uint>("uint", 0,
                       "uint seen = atomic_load(object);"
                       "while (!atomic_compare_exchange_weak(object, &seen, seen + 3))") == 3000);
}

TEST_CASE("An atomic flag is won once") {
  const Fixture cl;
  const Buffer words = cl.upload(std::vector<cl_int>{0, 0});
  cl.run(
      cl.build_kernel("kernel void k(global atomic_flag* flag) {"
                      "  if (!atomic_flag_test_and_set(flag)) atomic_inc((global int*)flag + 1); }",
                      "-cl-std=CL3.0"),
      {{1000}}, words);
  CHECK(cl.read<cl_int>(words).back() == 1);
}

TEST_CASE("Floating-point atomics add, subtract and compare") {
  CHECK(after<float>("float", 1, "atomic_fetch_add(object, 0.5f)") == 501);
  CHECK(after<double>("double", 0, "atomic_fetch_sub(object, (double)item)") == -499500);
  CHECK(after<float>("float", -2000, "atomic_fetch_max(object, -1.5f - item)") == -1.5F);
  constexpr cl_half half_999 = 0x63ce;
  CHECK(after<cl_half>("half", 0, "atomic_fetch_max(object, (half)item)") == half_999);
}

TEST_CASE("An atomic addition of halves keeps a NaN's bits") {
  CHECK(after<cl_half>("half", 0xfe12, "atomic_fetch_add(object, (half)1)") == 0xfe12);
  CHECK(after<cl_half>("half", 0, "atomic_fetch_add(object, as_half((ushort)0x7c34))") == 0x7e34);
  CHECK(after<cl_half>("half", 0x7c00, "atomic_fetch_add(object, (half)-INFINITY)") == 0xfe00);
}

TEST_CASE("Exchanges of halves lose no value, whichever items take part") {
  const Fixture cl;
  // With two objects, neighbouring items name different halves of one word.
  const cl_uint objects = GENERATE(1, 2);
  const cl_uint resting = GENERATE(3, 1000);
  std::vector<cl_half> values(objects + 1000);
  std::iota(values.begin(), values.end(), 0);
  const Buffer halves = cl.upload(values);
  cl.run(cl.build_kernel(R"(
      #pragma OPENCL EXTENSION cl_khr_fp16 : enable
      kernel void k(global half* halves, uint objects, uint resting) {
        const uint item = get_global_id(0);
        if (item % resting == 0) return;
        global atomic_half* object = (global atomic_half*)halves + item % objects;
        global half* mine = halves + objects + item;
        for (int round = 0; round < 11; ++round) *mine = atomic_exchange(object, *mine);
      })",
                         "-cl-std=CL3.0"),
         {{1000}, {50}}, halves, objects, resting);
  const std::vector<cl_half> exchanged = cl.read<cl_half>(halves);
  CHECK(exchanged != values);
  CHECK(std::ranges::is_permutation(exchanged, values));
}

TEST_CASE("An atomic addition keeps denormals") {
  CHECK(after<float>("float", 0, "atomic_fetch_add(object, 0x1p-149f)") ==
        1000 * std::numeric_limits<float>::denorm_min());
}

}  // namespace
}  // namespace clutch::test
