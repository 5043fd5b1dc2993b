#include <bit>

#include "support/fixture.h"

namespace clutch::test {
namespace {

// NVIDIA's assembler gets such stores wrong unless the compiler guards them.
TEST_CASE_METHOD(Fixture, "The low bits of a floating-point result are stored as bits") {
  const Kernel kernel = build_kernel(R"(
    kernel void low_bits(global uint* word, global ushort* part, double x, float y) {
      *word = (uint)as_ulong(x + x);
      *part = (ushort)as_uint(y + y);
    })");
  const Buffer word = make_buffer(sizeof(cl_uint));
  const Buffer part = make_buffer(sizeof(cl_ushort));
  run(kernel, {{1}}, word, part, 1.3, 1.3F);
  CHECK(read<cl_uint>(word)[0] == static_cast<cl_uint>(std::bit_cast<cl_ulong>(2.6)));
  CHECK(read<cl_ushort>(part)[0] == static_cast<cl_ushort>(std::bit_cast<cl_uint>(2.6F)));
}

}  // namespace
}  // namespace clutch::test
