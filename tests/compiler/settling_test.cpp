// What keeps a specialised build's bits those of the plain one, as NVIDIA's PTX shows it.

#include "compiler/runner.h"
#include "support/kernel_generator.h"

namespace clutch::test {
namespace {

/// The register that the hidden zero is made of.
constexpr const char* hidden_zero = "%dynamic_smem_size";

CompileJob job_for(const std::string& statement, const std::string& options) {
  return build_job("sm_90",
                   "kernel void k(global float* p, int n, float x, float y, float z) {" +
                       statement + "p[n + 99] = 0; }",
                   options);
}

std::string plain(const std::string& statement, const std::string& options = "") {
  return without_waits(executable_of(job_for(statement, options)).code);
}

std::string with_n(std::uint32_t n, const std::string& statement, const std::string& options = "") {
  return without_waits(
      executable_of(specializing_job(job_for(statement, options), {.integers = {{1, n}}})).code);
}

}  // namespace

TEST_CASE("generated kernels build for every target, plain and specialised") {
  const std::string processor = GENERATE(from_range(each_family()));
  fuzz(8, [&](Random& random) {
    const GeneratedKernel kernel = generate_kernel(random);
    CAPTURE(kernel.options, kernel.source);
    const LaunchFacts facts{.integers = {{6, random() % 4}},
                            .regions = {0, 1, 2, 3, 4, 5, 0, 0, 0, 0, 0, 0, 0},
                            .global_size = {16, 2, 1},
                            .local_size = {4, 1, 1}};
    const CompileResult result =
        run_job(specializing_job(build_job(processor, kernel.source, kernel.options), facts));
    INFO(result.log);
    REQUIRE(result.status == CompileResult::Status::success);
    const std::string code =
        decode_program_binary(result.binary).native.value_or(Executable{}).code;
    for (const char* loose : {"\tmul.f", "\tmul.ftz", "\tadd.f", "\tsub.f"})
      CHECK(count(code, loose) == 0);
  });
}

TEST_CASE("products fuse through signs, lanes and several uses") {
  const auto [statement, fused, products] = GENERATE(table<std::string, std::size_t, std::size_t>({
      {"*p = z - -(x * y);", 1, 0},
      {"float t = x * y; p[0] = t + z; p[1] = x - t;", 2, 0},
      {"float t = x * y; p[0] = t + z; p[1] = t;", 1, 1},
      {"float2 t = vload2(1, p) * vload2(2, p); *p = t.y + z;", 1, 0},
      {"vstore2((float2)(x * y, y * z) + vload2(1, p), 0, p);", 2, 0},
      {"*p = x / 3 + z;", 1, 0},
      {"*p = x / y + z;", 1, 2},
  }));
  CAPTURE(statement);
  const std::string code = plain(statement);
  CHECK(count(code, "fma.rn.f32") == fused);
  CHECK(count(code, "mul.rn.f32") == products);
  CHECK(count(code, "add.rn.f32") + count(code, "sub.rn.f32") == 0);
}

TEST_CASE("relaxed math shares reciprocals and fuses whole sums") {
  const char* relaxed = "-cl-fast-relaxed-math";
  CHECK(count(plain("p[0] = x / z; p[1] = y / z;", relaxed), "rcp.approx.ftz.f32") == 1);
  CHECK(count(plain("*p = x / sqrt(y);", relaxed), "rsqrt.approx.ftz.f32") == 1);
  CHECK(count(plain("*p = x * y + z * p[1] + p[2];", relaxed), "fma.rn.ftz.f32") == 2);
  CHECK(count(plain("*p = dot(vload2(1, p), vload2(2, p)) + x;", relaxed), "fma.rn.ftz.f32") == 2);
}

TEST_CASE("the assembler is left nothing to fuse") {
  const std::string code = plain("p[0] = x * y; p[1] = y + z; p[2] = (double)x - 0.1;");
  for (const char* rounded : {"mul.rn.f32", "add.rn.f32", "add.rn.f64"}) {
    CHECK(count(code, rounded) == 1);
  }
}

TEST_CASE("no pair of floats is multiplied at once, as the assembler fuses that unasked") {
  const std::string code = executable_of(build_job("sm_100", R"(
    #pragma OPENCL FP_CONTRACT OFF
    kernel void k(global float2* p) { p[0] = p[1] * p[2] + p[3]; })"))
                               .code;
  CHECK(count(code, "mul.rn.f32x2") == 0);
  CHECK(count(code, "mul.rn.f32") == 2);
}

TEST_CASE("facts that bring a product and a sum together do not fuse them") {
  const std::string code = with_n(1, "p[n] = x * y; p[2] = p[1] + z;");
  CHECK(count(code, "ld.global") == 0);
  CHECK(count(code, "fma.") == 0);
  CHECK(count(code, "add.rn.f32") == 1);
}

TEST_CASE("an approximation never gets a constant operand that it did not have") {
  const auto [statement, instruction] = GENERATE(table<std::string, std::string>({
      {"*p = x / n;", "div.full.f32"},
      {"*p = 1.0f / n;", "rcp.approx.f32"},
      {"*p = sqrt(n > 2 ? n : x);", "sqrt.approx.f32"},
      {"p[n] = 3; *p = native_sin(p[3]);", "sin.approx.ftz.f32"},
      {"const float table[] = {1, 2, 3, 4}; *p = rsqrt(table[n]);", "rsqrt.approx.f32"},
  }));
  CAPTURE(statement);
  const std::string code = with_n(3, statement);
  CHECK(count(code, instruction) == 1);
  CHECK(count(code, hidden_zero) == 1);
}

TEST_CASE("in a plain build, only an operand that the assembler might foresee is hidden") {
  CHECK(count(plain("for (int i = 1; i < n; ++i) p[i] /= i;"), hidden_zero) > 0);
  const char* varying = "*p = sqrt(y * 2) + x / n + rsqrt((float)get_global_id(0));";
  CHECK(count(plain(varying), hidden_zero) == 0);
}

TEST_CASE("facts make no floating-point constant for LLVM to fold") {
  const char* flushing = "-cl-denorms-are-zero";
  CHECK(count(with_n(1, "*p = x * n;", flushing), "mul.rn.ftz.f32") == 1);
  const char* power = "float t = 1; for (int i = 0; i < n; ++i) t *= p[i]; *p = t;";
  CHECK(count(with_n(1, power, flushing), "mul.rn.ftz.f32") == 1);
  CHECK(count(with_n(7, "*(global int*)p = n * 1e20f;"), "cvt.rzi.s32.f32") == 1);
}

TEST_CASE("facts leave out no operation that flushes a denormal") {
  const char* flushing = "-cl-denorms-are-zero";
  CHECK(count(with_n(1, "*p = fmin(p[1], p[n]);", flushing), "min.ftz.f32") == 1);
  CHECK(count(with_n(2, "for (int i = 0; i < n; ++i) x = -x; *p = x;", flushing), "neg.ftz") == 2);
  const char* widened = "global double* d = (global double*)p; d[n] = x; *p = d[1];";
  CHECK(count(with_n(1, widened, flushing), "cvt.rn.ftz.f32.f64") == 1);
}

TEST_CASE("a divisor that facts make zero leaves the kernel whole") {
  const std::string code = with_n(1, "if (as_int(x) / (n - 1) != 5) *p = y;");
  CHECK(count(code, "div.s32") == 1);
  CHECK(count(code, "st.global") == 2);
  CHECK(count(with_n(1, "*(global int*)p = as_int(x) / (n + as_int(y));"), hidden_zero) == 0);
}

TEST_CASE("a product that overflows is not taken to be positive") {
  const std::string code = with_n(1'103'515'245, "*p = ((int)get_global_id(0) * n) >> 16;");
  CHECK(count(code, "shr.s32") == 1);
}

}  // namespace clutch::test
