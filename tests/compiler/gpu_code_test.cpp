#include "abi/image_descriptor.h"
#include "compiler/runner.h"
#include "support/catch.h"

namespace clutch::test {
namespace {

std::string ptx(const std::string& source, const std::string& options = "") {
  return without_waits(executable_of(build_job("sm_90", source, options)).code);
}

/// PTX for one statement on the floats `x`, `y` and `z`, or the ints `i`, `j` and `k`.
std::string ptx_of(const std::string& statement, const std::string& options = "") {
  return ptx("kernel void f(global float* p, float x, float y, float z, int i, int j, int k) {" +
                 statement + "}",
             options);
}

TEST_CASE("a kernel of thousands of dependent sums builds in seconds") {
  std::string source = "kernel void f(global uint* p, uint a, uint b) {";
  for (int line = 0; line < 5000; ++line) {
    source += "a = rotate(a + b, 7u) ^ " + std::to_string(line) + "; b += a;";
  }
  const auto start = std::chrono::steady_clock::now();
  CHECK(count(ptx(source + "*p = a ^ b; }"), "xor.b32") >= 4999);
  CHECK(std::chrono::steady_clock::now() - start < std::chrono::seconds(40));
}

}  // namespace

TEST_CASE("the fast variant indexes in 32 bits and of the hidden arguments reads only a size") {
  const std::string code = ptx_of("p[get_global_id(0)] = x;");
  CHECK(count(code, "mad.lo.s32") == 1);
  CHECK(count(code, "mul.wide.u32") == 1);
  CHECK(count(code, "ld.param") == 3);
}

TEST_CASE("an atomic through a generic pointer names its space, unless that is private") {
  const std::string code = ptx(R"(
    void bump(atomic_int* p, int old) { atomic_compare_exchange_strong(p, &old, atomic_fetch_add(p, 1)); }
    kernel void f(global atomic_int* p, int n) {
      local atomic_int shared;
      atomic_int own[4];
      bump(p, n), bump(&shared, n), bump(own + n, n);
    })",
                               "-cl-std=CL2.0");
  CHECK(count(code, "atom.global.add") == 1);
  CHECK(count(code, "atom.shared.add") == 1);
  CHECK(count(code, ".shared.cas") == 1);
  CHECK(count(code, ".local.cas") == 0);
}

TEST_CASE("a strided loop over a generic pointer has several loads in flight") {
  const std::string code =
      ptx_of("const float* q = p; for (; i < j; i += k) x += q[i]; *p = x;", "-cl-std=CL2.0");
  CHECK(count(code, "ld.global") >= 4);
}

TEST_CASE("a choice on several conditions is one instruction") {
  CHECK(count(ptx_of("*p = i < 5 && j < 7 && x < y ? z : 0;"), "selp") == 1);
}

TEST_CASE("a volatile private variable is in a register, unless it only makes a loop take time") {
  const std::string sum = ptx_of("volatile float t = x + y; *p = t - x;", "-cl-fast-relaxed-math");
  CHECK(count(sum, ".local") == 0);
  CHECK(count(sum, "sub.rn") + count(sum, "add.rn") == 2);
  CHECK(count(ptx_of("for (volatile int n = 0; n < i; ++n) {} *p = x;"), "st.local") >= 2);
}

TEST_CASE("multiplies and adds fuse unless the program forbids it") {
  CHECK(count(ptx_of("*p = mad(x, y, z);"), "fma.rn.f32") == 1);
  CHECK(count(ptx_of("float t = x * y; *p = t + z;"), "fma.rn.f32") == 1);
  const std::string apart = ptx_of("\n#pragma OPENCL FP_CONTRACT OFF\n *p = x * y + z;");
  CHECK(count(apart, "mul.rn.f32") == 1);
  CHECK(count(apart, "add.rn.f32") == 1);
  CHECK(count(ptx_of("*p = mad24(i, j, k);"), "mad.lo.s32") == 1);
}

TEST_CASE("of two products in a loop's sum, the one that varies fuses") {
  const std::string sum = GENERATE("fixed + varying", "varying + fixed");
  const std::string code = ptx_of(R"(_Pragma("unroll 1") for (int n = 0; n < k; ++n) {
    const float fixed = y * z, varying = p[n] * x;
    p[n] = )" + sum + "; }");
  CHECK(count(code, "fma.rn.f32") == 1);
  CHECK(count(code.substr(code.find("nounroll")), "mul.rn.f32") == 0);
}

TEST_CASE("a chain of integer multiply-adds is not factored into more instructions") {
  const std::string code = ptx_of(R"(
    _Pragma("unroll 1") for (; x < y; x += z) { i = i * j + j; j = j * i + i; }
    *p = i ^ j;)");
  CHECK(count(code, "mad.lo.s32") == 2);
  CHECK(count(code, "add.s32") == 0);
}

TEST_CASE("a strided loop has several loads in flight, unless its stores could reach them") {
  const std::string loop = "for (int n = i; n < j; n += k) ";
  CHECK(count(ptx_of(loop + "x += p[n]; *p = x;"), "ld.global") == 5);
  CHECK(count(ptx_of(loop + "p[n] += x;"), "ld.global") == 1);
}

TEST_CASE("a counted loop of a few dozen instructions takes eight turns at once") {
  const std::string code = ptx(R"(kernel void f(global float3* p, local float4* q, int count) {
    float3 sum = *p;
    for (int n = 0; n < count; ++n) {
      const float3 way = q[n].xyz - *p;
      sum += way * q[n].w * rsqrt(dot(way, way) + 1);
    }
    *p = sum;
  })");
  // And one in the loop that takes the turns left over.
  CHECK(count(code, "rsqrt") == 8 + 1);
}

TEST_CASE("a loop whose count is one of two constants is unrolled") {
  const std::string test = GENERATE("n < (i < 2 ? 64 : 1)", "n != (i ? 1 : 64)");
  CHECK(count(ptx_of("for (int n = 0; " + test + "; ++n) x += p[n * j]; *p = x;"), "ld.global") >=
        8);
}

TEST_CASE("a loop of two turns may leave early on a test that does not vary") {
  CHECK(count(ptx(R"(
    kernel void k(global uint* out, int n) {
      uint id = get_global_id(0), a = id;
      for (int j = 0; j < n; ++j) {
        for (int turn = 0; turn < 2; ++turn) { a = a * 3 + id; if (id % 4 == 0) break; }
      }
      out[id] = a;
    })"),
              "st.global") == 1);
}

TEST_CASE("a short loop with a branch takes four turns at once, and then up to three") {
  const auto loads = [](const std::string& pragma) {
    return count(ptx_of(pragma + "for (int n = 0; n < j; ++n) if (n * n < k) x += p[n]; *p = x;"),
                 "ld.global");
  };
  CHECK(loads("") == 4 + 3);
  CHECK(loads("_Pragma(\"unroll 4\")") == 4 + 3);
  CHECK(loads("_Pragma(\"unroll 1\")") == 1);
}

TEST_CASE("a long loop takes four turns at once if it only reads") {
  const auto loads = [](const std::string& last) {
    return count(ptx(R"(#define FOUR(s) s s s s
      kernel void f(global uint* p, uint x) {
        for (int n = 0; n < 400; ++n) {
          FOUR(FOUR(x = x * x + (x >> 3); x = x * 5 ^ n; x += p[x]; x ^= x << 9; x *= x >> 1;)))" +
                     last + "} *p = x; }"),
                 "ld.global");
  };
  CHECK(loads("") == 64);
  CHECK(loads("p[n] = x;") == 16);
}

TEST_CASE("a loop that holds another is not unrolled for an unknown count") {
  CHECK(count(ptx_of(R"(for (int m = 0; m < i; ++m) {
                          _Pragma("unroll 1") for (int n = 0; n < j; ++n) x += p[m * k + n];
                        }
                        *p = x;)"),
              "ld.global") == 1);
}

TEST_CASE("the elements of a vector that do not vary are worked out before a loop") {
  const std::string code = ptx_of(R"(
    _Pragma("unroll 1") for (int n = 0; n < k; ++n) {
      const int2 at = min((int2)(i, j) + (int2)(n, 3), 99);
      x += p[at.x + 100 * at.y];
    }
    *p = x;)");
  CHECK(count(code, "min.s32") == 2);
  CHECK(count(code.substr(code.find("nounroll")), "min.s32") == 1);
}

TEST_CASE("a long loop is unrolled if that alone puts a small array in registers") {
  const auto is_in_memory = [](const std::string& pragma, const std::string& index) {
    return count(ptx(R"(#define FOUR(s) s s s s
      kernel void f(global uint* p, uint x, int j) {
        uint a[16];
        for (int n = 0; n < 16; ++n) a[n] = p[n];)" +
                     pragma + R"(for (int n = 0; n < 16; ++n) {
          FOUR(FOUR(x = (x * x + (x >> 3)) ^ j;) x += p[x];)
          a[n] *= x;
        }
        for (int n = 0; n < 16; ++n) p[n] = a[)" +
                     index + "]; }"),
                 ".local") > 0;
  };
  CHECK_FALSE(is_in_memory("", "n"));
  CHECK(is_in_memory("_Pragma(\"unroll 1\")", "n"));
  CHECK(is_in_memory("", "n ^ j"));
}

TEST_CASE("a byte of a word indexes local memory in one instruction") {
  const auto dot_products = [](const std::string& index) {
    return count(ptx("kernel void f(global int* p, local int* table, uint x) {" + index +
                     "; *p = table[at]; }"),
                 "dp4a.u32.u32");
  };
  CHECK(dot_products("uint at = x >> 8 & 255") == 1);
  CHECK(dot_products(R"(uint at; asm("bfe.u32 %0, %1, 16, 8;" : "=r"(at) : "r"(x)))") == 1);
  CHECK(dot_products("uint at = x >> 4 & 255") == 0);
  CHECK(dot_products("int at = (char)x") == 0);
}

TEST_CASE("a store of a float's low bits goes through a move") {
  const std::string code = ptx_of("*(global ushort*)p = as_uint(x + y);");
  CHECK(count(code, "mov.b32 %bits1") == 1);
  CHECK(count(code, "], %bits1;") == 1);
  CHECK(count(ptx_of("*p = x + y;"), "%bits") == 0);
}

TEST_CASE("division and square roots are as exact as the options ask") {
  const char* statement = "p[0] = sqrt(x); p[1] = y / z;";
  const std::string usual = ptx_of(statement);
  CHECK(count(usual, "div.full.f32") == 1);
  CHECK(count(usual, "sqrt.approx.f32") == 1);
  const std::string exact = ptx_of(statement, "-cl-fp32-correctly-rounded-divide-sqrt");
  CHECK(count(exact, "div.rn.f32") == 1);
  CHECK(count(exact, "sqrt.rn.f32") == 1);
  CHECK(count(ptx_of(statement, "-cl-denorms-are-zero"), "div.full.ftz.f32") == 1);
}

TEST_CASE("relaxed math keeps infinities, and stays fast") {
  const char* relaxed = "-cl-fast-relaxed-math -Werror";
  CHECK(count(ptx_of("*p = i ? x : INFINITY;", relaxed), "0f7F800000") == 1);
  CHECK(count(ptx_of("*p = x == -INFINITY;", relaxed), "0fFF800000") == 1);
  CHECK(count(ptx_of("*p = x / y;", relaxed), "div.approx.ftz.f32") == 1);
  CHECK(count(ptx_of("*p = x < y ? x : y;", relaxed), "min.ftz.f32") == 1);
  CHECK(count(ptx_of("*p = x * 0 + y * 2 * 3;", relaxed), "mul.") == 1);
}

TEST_CASE("only memory that no store can reach is loaded through the read-only cache") {
  const auto cached_loads = [](const std::string& parameter) {
    return count(ptx("kernel void f(global int* out, " + parameter + ") { *out = *in; }"), ".nc.");
  };
  CHECK(cached_loads("global const int* restrict in") == 1);
  CHECK(cached_loads("constant int* in") == 1);
  CHECK(cached_loads("global const int* in") == 0);
}

TEST_CASE("a small power is a product") {
  CHECK(count(ptx_of("*p = pow(x, 2);"), "mul.rn.f32") == 1);
  CHECK(count(ptx_of("*p = pown(x, 3);"), "mul.rn.f32") == 2);
  CHECK(count(ptx_of("*p = pow(x, 2.5f);"), "fma.rn.f32") > 5);
}

TEST_CASE("storing a half rounds in hardware") {
  const std::string code = ptx_of("vstore_half_rte(x, 0, (global half*)p);");
  CHECK(count(code, "cvt.rn.f16.f32") == 1);
  CHECK(count(code, "setp") == 0);
}

TEST_CASE("a vector with a variable index stays in registers") {
  CHECK(count(ptx_of("float4 v = (float4)(x, y, z, 1); v[j] = 2; *p = v[i];"), ".local") == 0);
}

TEST_CASE("vload4 from a buffer is one load") {
  CHECK(count(ptx_of("p[0] = length(vload4(i, p));"), "ld.global.v") == 1);
}

TEST_CASE("restrict does not carry a value across a barrier") {
  const std::string code = ptx(R"(
    kernel void f(global int* restrict p, local int* restrict t) {
      const int before = p[0] + t[0];
      barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
      p[1] = before + p[0] + t[0];
    })");
  CHECK(count(code, "ld.global") == 2);
  CHECK(count(code, "ld.shared") == 2);
}

TEST_CASE("a local fence keeps the active lanes of a warp in step") {
  const char* source = "kernel void f() { mem_fence(CLK_LOCAL_MEM_FENCE); }";
  CHECK(count(ptx(source), "activemask") == 1);
  CHECK(count(ptx(source), "bar.warp.sync") == 1);
  CHECK(count(ptx(source), "membar") == 0);
  const std::string older = executable_of(build_job("sm_61", source)).code;
  CHECK(count(older, "bar.warp.sync") == 0);
  CHECK(count(older, "membar.cta") == 1);
}

TEST_CASE("a local fence takes no instruction where the assembler is known to keep the order") {
  CompileJob job = build_job("sm_90", "kernel void f() { mem_fence(CLK_LOCAL_MEM_FENCE); }");
  for (const std::uint32_t version : {12060, 12080, 13050, 13060}) {
    job.target.driver_version = version;
    const std::string code = executable_of(job).code;
    const bool is_known = version == 12080 || version == 13050;
    CHECK(count(code, "fence.acquire.cta") == (is_known ? 1 : 0));
    CHECK(count(code, "bar.warp.sync") == (is_known ? 0 : 1));
  }
}

TEST_CASE("a loop that steps by the local size has several loads in flight") {
  for (const std::string type : {"int", "uint", "size_t"}) {
    const std::string code = ptx("kernel void f(global const int* in, global int* out, " +
                                 (type == "size_t" ? "ulong" : type) + R"( n) {
      int sum = 0;
      for ()" + type + R"( i = get_local_id(0); i < n; i += get_local_size(0)) sum += in[i];
      out[get_local_id(0)] = sum;
    })");
    CHECK(count(code, "ld.global") == 5);
  }
}

TEST_CASE("inline PTX takes 64-bit local pointers and keeps carry chains in order") {
  const std::string code = ptx(R"(
    kernel void f(global uint* p, local float* t) {
      uint low, high;
      asm volatile("add.cc.u32 %0, %1, %2;" : "=r"(low) : "r"(p[0]), "r"(p[1]));
      asm volatile("addc.u32 %0, %1, %2;" : "=r"(high) : "r"(p[2]), "r"(p[3]));
      asm volatile("red.shared.add.f32 [%0], %1;" :: "l"(t), "f"(1.0f));
      p[4] = high;
      p[5] = low;
    })");
  CHECK(code.find("add.cc.u32") < code.find("addc.u32"));
  CHECK(count(code, "red.shared.add.f32 [%rd") == 1);
}

TEST_CASE("constant pointers work in tables, structures and calls") {
  const std::string code = ptx(R"(
    constant int a[] = {1, 2}, b[] = {3, 4};
    typedef struct { constant int* p; int n[9]; } Entry;
    constant Entry table[] = {{a}, {b + 1}, {0}};
    __attribute__((noinline)) Entry find(constant Entry* entries, int i) { return entries[i]; }
    kernel void f(global int* out, constant int* in, int i) {
      *out = *(i < 0 ? in : find(table, i).p);
    })");
  CHECK(count(code, ".const") == 0);
}

TEST_CASE("a private array is initialised from constant memory") {
  CHECK(count(ptx_of("float a[40] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}; a[i] = x; *p = a[j];"
                     "const float b[] = {3, 1, 4}; p[1] = b[k];"),
              "ld.const") >= 1);
}

TEST_CASE("a table is in the constant bank only if a warp reads one entry at a time") {
  const std::string source = R"(
    constant float table[] = {3, 1, 4, 1, 5, 9, 2, 6};
    kernel void f(global float* out, int i) { *out = table[INDEX]; })";
  CHECK(count(ptx(source, "-DINDEX=i"), "ld.const") == 1);
  CHECK(count(ptx(source, "-DINDEX=get_local_id(0)"), "ld.global.nc") == 1);
}

TEST_CASE("a structure that is only read stays in the parameter block") {
  const std::string code = ptx(R"(
    typedef struct { int n; float weights[9]; } Filter;
    kernel void f(global float* out, Filter filter) { *out = filter.weights[filter.n]; })");
  CHECK(count(code, ".local") == 0);
}

TEST_CASE("a specialized kernel takes the high bits of a texture's handle from its constants") {
  const auto ptx_for = [](std::uint32_t high_bits) {
    constexpr std::uint32_t red_floats = format_code(0x10B0, 0x10DE, 2);
    CompileJob job = build_job("sm_90", R"(
      constant sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
      kernel void f(global float4* p, image2d_t image) { *p = read_imagef(image, linear, p->xy); })");
    job.specialization = {"f", {0, red_floats | texture_offered | high_bits << texture_high_shift}};
    return executable_of(job).code;
  };
  CHECK(count(ptx_for(0), "tex.2d") == 1);
  CHECK(count(ptx_for(0), "or.b") == 0);
  CHECK(count(ptx_for(3), ", 196608;") == 1);
}

TEST_CASE("the PTX suits both the driver and the GPU") {
  const auto [processor, driver, header] = GENERATE(table<std::string, std::uint32_t, std::string>({
      {"sm_90", 0, ".version 7.8\n.target sm_90"},
      {"sm_90", 12040, ".version 8.4\n.target sm_90"},
      {"sm_90", 12060, ".version 8.5\n.target sm_90"},
      {"sm_89", 11040, ".version 7.4\n.target sm_87"},
      {"sm_52", 12020, ".version 8.2\n.target sm_52"},
      {"sm_150", 14000, ".version 9.0\n.target sm_121"},
  }));
  CompileJob job = build_job(processor, "kernel void f() {}");
  job.target.driver_version = driver;
  CHECK(count(executable_of(job).code, header) == 1);
}

TEST_CASE("NVIDIA's options reach the driver's compiler") {
  const Executable executable = executable_of(build_job(
      "sm_90", "kernel void f() {}", "-cl-nv-verbose -cl-nv-maxrregcount=40 -cl-nv-opt-level 2"));
  CHECK(executable.verbose);
  CHECK(executable.max_registers == 40);
  CHECK(executable.optimization_level == 2);
}

TEST_CASE("-g names the source's lines in the PTX") {
  CHECK(count(ptx("kernel void f(global float* p) {\n\n*p = sin(*p); }", "-g"), " 3 ") >= 1);
}

}  // namespace clutch::test
