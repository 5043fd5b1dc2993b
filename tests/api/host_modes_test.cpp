#include <cfenv>
#include <limits>

#include "support/images.h"
#include "support/process.h"

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace clutch::test {
namespace {

/// The floating-point modes of an application that rounds its own way and drops denormals.
class OddModes {
 public:
  explicit OddModes(int rounding) {
    std::fegetenv(&usual_);
    std::fesetround(rounding);
#ifdef __x86_64__
    _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#endif
  }
  ~OddModes() { std::fesetenv(&usual_); }
  OddModes(const OddModes&) = delete;
  OddModes& operator=(const OddModes&) = delete;

 private:
  std::fenv_t usual_{};
};

TEST_CASE_METHOD(Fixture, "An image's fill rounds to nearest, whatever the caller's modes") {
  const int rounding = GENERATE(FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO);
  CAPTURE(rounding);
  const auto filled = [&](cl_image_format format, cl_float4 color) {
    const Shape shape{CL_MEM_OBJECT_IMAGE2D, {1, 1, 1}};
    const Buffer image = make_image(*this, format, shape.description());
    const OddModes modes(rounding);
    ok(clEnqueueFillImage(queue, image, &color, zero_origin.data(), shape.size.data(), 0, nullptr,
                          nullptr));
    CHECK(std::fegetround() == rounding);
    return read_image(queue, image, shape.size);
  };
  CHECK(filled({CL_RG, CL_UNORM_INT8}, {{10.4F / 255, 10.6F / 255}}) == Bytes{10, 11});
  CHECK(filled({CL_RG, CL_SNORM_INT8}, {{-10.4F / 127, -10.6F / 127}}) == Bytes{246, 245});
  // In sRGB, a half is 187.52 and a fifth is 123.55, of 255.
  CHECK(filled({CL_sRGBA, CL_UNORM_INT8}, {{0.5F, 0.2F, 0.001F, 1}}) == Bytes{188, 124, 3, 255});
  CHECK(filled({CL_R, CL_FLOAT}, {{std::numeric_limits<float>::denorm_min()}}) ==
        Bytes{1, 0, 0, 0});
}

TEST_CASE_METHOD(Fixture, "child: printf under odd modes", "[.child]") {
  const Kernel print = build_kernel(R"(
    kernel void k(float x, float2 tiny) { printf("<%.1f %.1v2hle>\n", x, tiny); })");
  const OddModes modes(FE_UPWARD);
  run(print, {{1}}, 0.21F, cl_float2{{1e-40F, 2e-40F}});
  CHECK(clFinish(queue) == CL_SUCCESS);
}

TEST_CASE("A kernel's printf does not follow the caller's floating-point modes") {
  const Outcome outcome = run_child("child: printf under odd modes");
  INFO(outcome.output << outcome.errors);
  CHECK(contains(outcome.output, "<0.2 1.0e-40,2.0e-40>"));
}

}  // namespace
}  // namespace clutch::test
