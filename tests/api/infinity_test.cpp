#include <limits>

#include "support/fixture.h"

namespace clutch::test {
namespace {

TEST_CASE_METHOD(Fixture, "Infinities stay values under finite and relaxed math") {
  const std::string options = GENERATE("-cl-fast-relaxed-math", "-cl-finite-math-only");
  const Program program = build(R"(
    float distance_to(int object) { return object >= 42 ? object : INFINITY; }
    kernel void k(global int* out, int count, float one, float given) {
      float nearest = INFINITY;
      for (int i = 1; i < count; ++i) {
        const float distance = distance_to(i);
        if (distance < nearest) nearest = distance;
      }
      out[0] = nearest;
      float sum = 0;
      for (int i = 1; i < count; ++i) sum += exp(i <= 42 ? 0.0f : -INFINITY);
      out[1] = sum + 0.5f;
      out[2] = fmax(one > 3 ? one : -HUGE_VALF, 42 * one);
      out[3] = clamp((float3)(42 * one), 0.0f, INFINITY).y;
      out[4] = one != INFINITY ? 42 : 0;
      out[5] = given == INFINITY && isinf(given) && !isfinite(-given) ? 42 : 0;
      out[6] = isinf(one * FLT_MAX * count) ? 42 : 0;
      out[7] = 42 + (double)one / given + one / given;
      out[8] = 42 + one / sqrt(given) + (one / sqrt((float4)(given, one, one, given))).w;
      out[9] = one / sqrt(one * (count - 50)) == INFINITY ? 42 : 0;
    })",
                                options + " -Werror");
  CHECK(build_log(program).empty());
  const Buffer out = make_buffer(10 * sizeof(cl_int));
  run(Kernel(create(clCreateKernel, program, "k")), {{1}}, out, 50, 1.0F,
      std::numeric_limits<float>::infinity());
  CHECK(read<cl_int>(out) == std::vector<cl_int>(10, 42));
}

}  // namespace
}  // namespace clutch::test
