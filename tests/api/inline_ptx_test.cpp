#include "support/fixture.h"

namespace clutch::test {
namespace {

TEST_CASE_METHOD(Fixture, "Inline PTX takes vectors, constant pointers and narrow stores",
                 "[hardware]") {
  const Program program = make_program(R"(
    constant uint table[2] = {1, 42};
    kernel void k(global uint* out, constant uint* in, double x) {
      const uint2 pair = (uint2)(in[0], in[1]);
    #ifdef __NV_CL_C_VERSION
      ulong whole;
      asm("mov.b64 %0, %1;" : "=l"(whole) : "l"(pair));
      float2 floats = as_float2(pair);
      asm("not.b64 %0, %0;" : "+l"(floats));
      uchar4 bytes;
      asm("shl.b32 %0, %1, 8;" : "=r"(bytes) : "r"(pair.y));
      asm("ld.const.u32 %0, [%1];" : "=r"(out[3]) : "l"(table + in[0]));
      asm("ld.const.u32 %0, [%1];" : "=r"(out[4]) : "l"(in + 1));
      asm volatile("st.global.u32 [%0], %1; st.global.f32 [%0+4], %1;"
                   :: "l"(out + 5), "d"(x + x) : "memory");
    #else
      // Other devices show what the instructions above mean.
      const ulong whole = as_ulong(pair);
      const float2 floats = as_float2(~pair);
      const uchar4 bytes = as_uchar4(pair.y << 8);
      out[3] = table[in[0]];
      out[4] = in[1];
      out[5] = out[6] = as_ulong(x + x);
    #endif
      out[0] = whole >> 32;
      out[1] = ~as_uint(floats.y);
      out[2] = bytes.y;
    })");
  ok(clBuildProgram(program, 1, &device, nullptr, nullptr, nullptr));
  const Buffer out = make_buffer(7 * sizeof(cl_uint));
  // The low word of this number, and of its double, is 42.
  constexpr double x = 1 + 42 * 0x1p-52;
  run(Kernel(create(clCreateKernel, program, "k")), {{1}}, out, upload<cl_uint>({1, 42}), x);
  CHECK(read<cl_uint>(out) == std::vector<cl_uint>(7, 42));
}

}  // namespace
}  // namespace clutch::test
