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
  return without_waits(
      executable_of(specializing_job(build_job("sm_90", source, "-cl-std=CL3.0"), facts)).code);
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
      {{.kernel = "k", .facts = {.interleaving = {0, 0}}}, "at least one group"},
      {{.kernel = "k", .facts = {.interleaving = {2, 3}}}, "an axis from 0 to 2"},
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

TEST_CASE("a load goes ahead of a barrier only if no work-item may have written its buffer") {
  const auto loads_before_barrier = [](const std::string& before) {
    const std::string code =
        ptx("kernel void k(global int* p, global int* q) { const size_t i = get_local_id(0);" +
                before + "barrier(CLK_GLOBAL_MEM_FENCE); p[i] += p[i + 1]; }",
            {.regions = {0, 1}, .loads_early = true});
    return count(code.substr(0, code.find("bar.sync")), "ld.global");
  };
  CHECK(loads_before_barrier("q[i] = 1;") == 2);
  CHECK(loads_before_barrier("p[i + 2] = 1;") == 0);
  CHECK(loads_before_barrier("if (i > 9) { atomic_xchg(p, 1); return; }") == 0);
}

TEST_CASE("a load stays behind a barrier if it is distinct from the stores of only one turn") {
  const std::string code = ptx(R"(
    void copy(global int* restrict to, global const int* restrict from) { *to = *from; }
    kernel void k(global int* p, int n) {
      #pragma unroll 1
      for (int turn = 0; turn < n; ++turn) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        copy(p + (turn ^ get_local_id(0)), p + turn * get_local_id(0));
      }
    })",
                               {.loads_early = true});
  CHECK(code.find("bar.sync") < code.find("ld.global"));
}

TEST_CASE("the CPU device's variants can start a load before a loop, for tests to run") {
  const CompileJob base = build_job("cpu", R"(
    kernel void k(global int* out, global const int* in) {
      for (int turn = 0; turn < in[0]; ++turn) out[turn] = out[turn] * 3 + 1;
      out[3] = in[1] * 100 + out[2];
    })",
                                    "-clutch-gpu-passes");
  CHECK(count(run_job(
                  specializing_job(
                      base, {.regions = {0, 1}, .global_size = {1, 1, 1}, .local_size = {1, 1, 1}}))
                  .log,
              "HoistFirstLoads changed") == 1);
}

TEST_CASE("a loop is unrolled whole if every id gives it the same count") {
  const auto code = [](int limit) {
    return ptx("kernel void k(global int* p) { for (int i = get_global_id(0); i < " +
                   std::to_string(limit) + "; i += 64) p[i] = i; }",
               {.global_size = {64, 1, 1}});
  };
  CHECK(count(code(5 * 64), "st.global") == 5);
  CHECK(count(code(5 * 64), "bra") == 1);
  CHECK(count(code(5 * 64 + 1), "bra") > 1);
}

TEST_CASE("a division that overflows or has a divisor of zero still gives some value") {
  const std::string choose = "if (q > 3) p[100] = 1; else p[200] = 2; }";
  CHECK(count(ptx("kernel void k(global int* p, int a, int b) { int q = a / b;" + choose,
                  {.integers = {{1, 0x8000'0000}, {2, 0xFFFF'FFFF}}}),
              "st.global") > 0);
  CHECK(
      count(ptx("kernel void k(global int* p) { volatile int zero = 0; int q = *p / zero;" + choose,
                {}),
            "st.global") > 0);
}

TEST_CASE("a group of one warp waits only for its lanes") {
  const char* source =
      "kernel void k(global int* p) { *p = 1; barrier(CLK_GLOBAL_MEM_FENCE); ++*p; }";
  CHECK(count(ptx(source, {.local_size = {8, 4, 1}}), "bar.warp.sync") == 1);
  CHECK(count(ptx(source, {.local_size = {8, 4, 1}}), "bar.sync") == 0);
  CHECK(count(ptx(source, {.local_size = {11, 3, 1}}), "bar.sync") == 1);
}

TEST_CASE("interleaved groups share their barriers, and load before any of them stores") {
  const CompileJob base = build_job("sm_90", R"(
    kernel void k(global int* p, int n) {
      local int tile[64];
      if (get_global_id(0) >= n) return;
      tile[get_local_id(0)] = p[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      p[get_global_id(0)] = tile[63 - get_local_id(0)];
    })");
  const Executable built = executable_of(specializing_job(base, {.interleaving = {4, 0}}));
  CHECK(built.kernels[0].interleaving == Interleaving{4, 0});
  CHECK(built.kernels[0].static_local_size == sizeof(int) * 64 * 4);
  CHECK(count(built.code, "bar.sync") == 1);
  CHECK(count(built.code.substr(0, built.code.find("st.shared")), "ld.global") == 4);
}

TEST_CASE("groups are interleaved only if no work-item could miss another") {
  const auto [body, is_interleaved] = GENERATE(table<std::string, bool>({
      {"for (int i = 0; i < n; ++i) p[i] += 2;", true},
      {"atomic_add(p, 1);", true},
      {"p[id] = sub_group_reduce_add(p[id]);", true},
      {"volatile float sum = p[id]; sum += n; p[id] = sum;", true},
      {"for (int i = 0; i < n; ++i) { p[id] += 2; barrier(CLK_GLOBAL_MEM_FENCE); }", false},
      {"if (id < n) { *p = 1; barrier(1); p[1] = 5; } else { p[n] = 2; barrier(1); ++p[2]; }",
       false},
      {"if (id < n) p[id] = sub_group_reduce_add(p[id]);", false},
      {"local int tile[64]; if (id > n) return; tile[id] = n; barrier(1); p[id] = tile[n];", true},
      {"local int tile[64]; if (id > n) { *p = 0; return; } tile[id] = n; barrier(1); *p = "
       "tile[n];",
       false},
      {"local int tile[64]; if (id > n) { tile[id] = 0; return; } tile[id] = *p; barrier(1); p[id] "
       "= tile[n];",
       false},
      {"if (get_group_id(0) > n) { *p = 0; return; } barrier(2); p[id] = *p;", true},
      {"if (id > 5) { p[id] = 1; if (n > 3) { *p = 0; return; } } barrier(2); p[id] = *p;", false},
      {"if (id > n) { p[id] = 0; return; } barrier(2); p[id] = p[id + 1];", false},
      {"while (atomic_add(p, 0) < n) {}", false},
      {"p[id] = *(volatile global int*)p;", false},
      {"*p = 1; mem_fence(CLK_GLOBAL_MEM_FENCE); p[1] = 1;", false},
      {"asm(\"mov.u32 %0, %%ctaid.x;\" : \"=r\"(p[id]));", false},
      {"printf(\"%d\", n);", false},
      {"local int tile[8000]; tile[id] = n; barrier(1); *p = tile[n];", false},
  }));
  CAPTURE(body);
  const CompileJob base = build_job(
      "sm_90", "kernel void k(global int* p, int n) { int id = get_global_id(0);" + body + "}",
      "-cl-std=CL3.0");
  const Executable built =
      executable_of(specializing_job(base, {.local_size = {64, 1, 1}, .interleaving = {2, 0}}));
  CHECK(built.kernels[0].interleaving.groups == (is_interleaved ? 2 : 1));
}

}  // namespace clutch::test
