#include <cmath>
#include <limits>

#include "support/fixture.h"

namespace clutch::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// An expression in `x`, which the kernel loads so that the compiler cannot fold the call.
struct Example {
  const char* expression;
  double x;
  double expected;
};

void check_examples(const std::string& type, const std::vector<Example>& examples) {
  const Fixture cl;
  std::string source =
      "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
      "kernel void k(global double* data) { T x, second; int n;";
  std::vector<double> inputs;
  for (const Example& example : examples) {
    source.append("x = *data; *data++ = (").append(example.expression).append(");\n");
    inputs.push_back(example.x);
  }
  const Buffer data = cl.upload(inputs);
  cl.run(cl.build_kernel(source + "}", "-cl-std=CL3.0 -DT=" + type), {{1}}, data);
  const std::vector<double> results = cl.read<double>(data);
  for (std::size_t i = 0; i < examples.size(); ++i) {
    CAPTURE(examples[i].expression, examples[i].x);
    CHECK(results[i] == examples[i].expected);
  }
}

TEST_CASE("Half functions round once, to half") {
  check_examples("half", {{"sqrt(x)", 2, 0x1.6ap0},
                          {"exp((half3)x).z", 1, 0x1.5cp1},
                          {"fma(x, 0x1.8p0h, -0x1p-24h)", 0x1.004p0, 0x1.804p0},
                          {"nextafter(x, -1.0h)", 0, -0x1p-24},
                          {"fract(x, &second)", -0x1p-24, 0x1.ffcp-1},
                          {"frexp(x, &n), n", 0x1p-24, -23},
                          {"length((half4)x)", 30000, 60000},
                          {"isnormal(x)", 0x1p-15, 0},
                          {"isinf((half2)x).y", -infinity, -1},
                          {"shuffle((half2)(1, x), (ushort4)(0, 0, 1, 0)).z", 7, 7}});
}

TEST_CASE("Conversions round as they are told, and saturate a NaN to zero") {
  check_examples("float", {{"convert_half(x)", 2051, 2052},
                           {"convert_half_rtz(x)", 1e9, 65504},
                           {"convert_half_rtp(x)", 1e-20, 0x1p-24},
                           {"convert_half_rtn((int)x)", -2049, -2050},
                           {"vstore_half_rtp(x, 0, (half*)&n), *(ushort*)&n", 1e-30, 1},
                           {"convert_uchar_sat((half)x)", 300, 255},
                           {"convert_int_sat(x)", std::nan(""), 0},
                           {"convert_long4_sat_rtp((double4)x).w", std::nan(""), 0},
                           {"convert_short_sat_rte(x)", -1e9, -32768}});
}

TEST_CASE("Float functions take and give denormals") {
  check_examples("float", {{"ldexp(x, 276)", 0x1p-149, 0x1p127},
                           {"ldexp(x, -150)", 3, 0x1p-148},
                           {"fmod(x, 0x3p-149f)", 1, 0x1p-148},
                           {"remquo(x, 0x1p-147f, &n)", 0x5p-149, 0x1p-149},
                           {"exp2(x) > 0", -140, 1},
                           {"exp(x) > 0", -95, 1},
                           {"rootn(x, 1) > 0", 0x1p-140, 1}});
}

TEST_CASE("Double functions are right at their extremes") {
  check_examples("double", {{"pow(x, -x)", 1e308, 0},
                            {"powr(x, x)", 1e308, infinity},
                            {"isnan(powr(x, 0.0))", 0, 1},
                            {"isnan(ldexp(x, 1))", std::nan(""), 1},
                            {"signbit(tanpi(x))", 3, 1},
                            {"signbit(sinpi(x)) + signbit(cospi(x / 2))", 1, 0},
                            {"fabs(tgamma(x) / 20922789888000 - 1) < 2e-15", 17, 1},
                            {"tgamma(x) > 0", -171.5, 1},
                            {"signbit(asinpi(x))", -0.0, 1},
                            {"sinh(x)", -1e300, -infinity},
                            {"cosh((float)x)", 1e30, infinity},
                            {"hypot(x, 1.0)", 0x1.fffffffffffffp1023, 0x1.fffffffffffffp1023},
                            {"tgamma(x)", -0.0, -infinity}});
}

TEST_CASE("remquo rounds its quotient to even, and only at an exact half") {
  // The double 0.1 is a little over a tenth, so 0.75 / 0.1 rounds to 7.5 but is less.
  check_examples("double", {{"remquo(x, 2.0, &n)", 5, 1},
                            {"remquo(x, 2.0, &n)", -7, 1},
                            {"remquo(x, 2.0, &n), n", -7, -4},
                            {"remquo(x, -1.0, &n), n", 1000.25, -(1000 % 128)},
                            {"remquo(x, 0.1, &n)", 0.75, std::remainder(0.75, 0.1)},
                            {"remquo(x, 0.1, &n), n", 0.75, 7},
                            {"signbit(remquo(x, 3.0, &n))", -6, 1},
                            {"remquo(x, (double)INFINITY, &n)", 1e308, 1e308},
                            {"isnan(remquo(x, 0.0, &n)) && n == 0", 1, 1}});
}

TEST_CASE("Integer dot products honour each operand's sign") {
  check_examples("uint", {{"dot_4x8packed_uu_uint(x, x)", 0xff020100, 65030},
                          {"dot_4x8packed_ss_int(x, x)", 0xff020100, 6},
                          {"dot(as_uchar4(x), (char4)-1)", 0xff020100, -258},
                          {"dot(as_char4(x), (uchar4)255)", 0xff020100, 510},
                          {"dot_acc_sat(as_char4(x), (char4)1, INT_MAX - 1)", 5, 0x7fffffff}});
}

TEST_CASE("A bit field may be empty, or as wide as its type") {
  check_examples("uint", {{"bitfield_insert(x, 0xabu, 4, 8)", 0xffff, 0xfabf},
                          {"bitfield_insert(x, 7u, 32, 0)", 9, 9},
                          {"bitfield_insert((uchar2)x, (uchar2)7, 0, 8).y", 0xf0, 7},
                          {"bitfield_extract_signed((ushort)x, 4, 4)", 0xe0, -2},
                          {"bitfield_extract_unsigned((int)x, 0, 32)", 0xfffffffe, 0xfffffffe},
                          {"bit_reverse((uchar)x)", 3, 0xc0}});
}

TEST_CASE_METHOD(Fixture, "The kernel clock advances") {
  const Kernel kernel = build_kernel(R"(
    kernel void k(volatile global ulong* data) {
      const ulong start = clock_read_device();
      for (int i = 0; i < 100000; ++i) data[0] += i;
      data[0] = clock_read_device() > start;
    })",
                                     "-cl-std=CL3.0");
  const Buffer data = upload(std::vector<cl_ulong>{0});
  run(kernel, {{1}}, data);
  CHECK(read<cl_ulong>(data).front() == 1);
}

}  // namespace
}  // namespace clutch::test
