// What a build for some launches makes of their facts.

#include "compiler/runner.h"
#include "support/catch.h"

namespace clutch::test {
namespace {

constexpr const char* product = R"(
  kernel void other(global int* p) { printf("%d", *p); }
  kernel void k(global float* a, global float* b, global float* c, int n) {
    const int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j < n) {
      for (int at = 0; at < n; ++at) c[i * n + j] += a[i * n + at] * b[at * n + j];
    }
  })";

LaunchFacts product_facts(std::uint32_t n) {
  return {.integers = {{3, n}},
          .regions = {0, 1, 2, 0},
          .global_size = {n, n, 1},
          .local_size = {8, 8, 1}};
}

std::string ptx(const std::string& source, const LaunchFacts& facts) {
  return executable_of(specializing_job(build_job("sm_90", source, "-cl-std=CL3.0"), facts)).code;
}

/// For a body with the buffers `p` and `q`, which do not overlap.
std::string apart(const std::string& body) {
  return ptx(
      "__attribute__((noinline)) void set(global int* p) { *p = 1; }"
      "kernel void k(global int* p, global int* q) {" +
          body + "}",
      {.regions = {0, 1}});
}

}  // namespace

TEST_CASE("a specialised binary has one kernel's code, and its base's layout and formats") {
  CompileJob base = build_job(GENERATE(from_range(each_family())), product);
  base.variant = GENERATE(Variant::fast, Variant::general);
  LaunchFacts facts = product_facts(64);
  facts.resident_groups = 2;
  const CompileJob job = specializing_job(base, facts);
  const Executable before = decode_program_binary(job.inputs[0]).native.value_or(Executable{});
  const ProgramBinary binary = decode_program_binary(run_job(job).binary);
  const Executable after = binary.native.value_or(Executable{});
  CHECK(binary.bitcode.empty());
  CHECK(after.settled.empty());
  CHECK(after.variant == before.variant);
  CHECK(after.printf_calls.size() == 1);
  REQUIRE(after.kernels.size() == 1);
  CHECK(after.kernels[0].hidden_offset() == before.kernels.at(1).hidden_offset());
  CHECK(count(after.code, after.kernels[0].symbol) > 0);
  CHECK(count(before.code, "other") > 0);
  CHECK(count(after.code, "other") == 0);
}

TEST_CASE("only a build that loads early reads ahead in a buffer") {
  const std::string search = R"(
    kernel void k(global int* found, global const float* keys, int count) {
      int at = 0;
      while (at < count && keys[at] < get_global_id(0)) ++at;
      found[get_global_id(0)] = at;
    })";
  CHECK(count(ptx(search, {.regions = {0, 1, 0}}), ".v4.b32") == 0);
  CHECK(count(ptx(search, {.regions = {0, 1, 0}, .loads_early = true}), ".v4.b32") == 4);
}

TEST_CASE("facts that do not fit the kernel are refused") {
  CompileJob job = specializing_job(build_job("cpu", product), {});
  const auto [wrong, cause] = GENERATE(table<Specialization, std::string>({
      {{.kernel = "absent"}, "no kernel 'absent'"},
      {{.kernel = "k", .facts = {.integers = {{0, 1}}}}, "argument 0"},
      {{.kernel = "k", .facts = {.integers = {{4, 1}}}}, "argument 4"},
      {{.kernel = "k", .facts = {.regions = {0, 1}}}, "regions for 2"},
  }));
  job.specialization = wrong;
  CHECK(count(failure_of(job), cause) == 1);
}

TEST_CASE("a sum in a buffer of its own stays in a register, with many loads in flight") {
  const std::uint32_t n = GENERATE(1024, 1000, 1021);
  const std::string code = ptx(product, product_facts(n));
  CHECK(count(code, "st.global") == 1);
  CHECK(count(code, "ld.global") == count(code, "ld.global.nc") + 1);
  CHECK(count(code, "fma.rn.f32") >= 16);
  CHECK(count(code, "add.s64") <= 12);
  CHECK((count(code, "ld.global.nc.v4") > 0) == (n % 4 == 0));
}

TEST_CASE("buffers that may overlap are read and written in each turn") {
  LaunchFacts facts = product_facts(1024);
  facts.regions = {0, 1, 1, 0};
  const std::string code = ptx(product, facts);
  CHECK(count(code, "st.global") == count(code, "fma.rn.f32"));
}

TEST_CASE("loops unroll further on request") {
  LaunchFacts facts{.regions = {0, 1, 2, 0}};
  const std::size_t usual = count(ptx(product, facts), "fma.rn.f32");
  facts.unrolls_more = true;
  CHECK(count(ptx(product, facts), "fma.rn.f32") >= 2 * usual);
}

TEST_CASE("the range's guard goes only if known groups divide the range") {
  const char* fill = "kernel void k(global int* p) { p[get_global_id(0)] = 1; }";
  CHECK(count(ptx(fill, {.global_size = {96, 1, 1}, .local_size = {32, 1, 1}}), "setp") == 0);
  CHECK(count(ptx(fill, {.global_size = {97, 1, 1}, .local_size = {32, 1, 1}}), "setp") == 1);
  CHECK(count(ptx(fill, {.global_size = {96, 1, 1}, .max_group_size = 32}), "setp") == 1);
  const char* checked = R"(kernel void k(global int* p) {
    if (get_global_id(0) < 96) p[get_global_id(0)] = get_local_id(0);
  })";
  CHECK(count(ptx(checked, {.global_size = {96, 1, 1}}), "setp") == 0);
  CHECK(count(ptx(checked, {.global_size = {97, 1, 1}}), "setp") == 1);
}

TEST_CASE("regions move no access across a barrier, and no volatile one") {
  CHECK(count(apart("int x = *p; *q = 1; q[1] = x + *p;"), "ld.global") == 1);
  const std::string waiting = apart("int x = *p; barrier(CLK_GLOBAL_MEM_FENCE); *p += x + *q;");
  CHECK(count(waiting, "ld.global.b32") == 2);
  CHECK(count(waiting, "ld.global.nc") == 1);
  const std::string polling = apart("*p = *(volatile global int*)q + q[1];");
  CHECK(count(polling, "ld.volatile.global") == 1);
  CHECK(count(polling, "ld.global.nc") == 0);
  CHECK(count(apart("while (atomic_or(p, 0) == 0) {} p[1] = *q;"), "ld.global.nc") == 0);
}

TEST_CASE("regions are ignored if a pointer may come from elsewhere") {
  const std::string sum = "p[0] = q[0]; p[1] = q[0];";
  CHECK(count(apart("set(p + 2);" + sum), "ld.global.nc") == 1);
  // The reduction of a large angle has assembly.
  CHECK(count(apart("p[2] = sin((float)p[3]);" + sum), "ld.global.nc") >
        count(apart("p[2] = sin((float)p[3]);"), "ld.global.nc"));
  const std::string stray =
      GENERATE("**(global int* global*)q = 1;", "set(*(global int* global*)q);",
               "*(global int*)(long)q[1] = 1;", "p[q - p] = 1;", "asm volatile(\"\");",
               R"(asm("ld.global.u32 %0, [%1];" : "=r"(p[2]) : "l"((long)q[1]));)");
  CAPTURE(stray);
  CHECK(count(apart(stray + sum), "ld.global.nc") == 0);
}

}  // namespace clutch::test
