#include "compiler/runner.h"
#include "support/catch.h"

namespace clutch::test {
namespace {

using Kind = ArgumentInfo::Kind;

KernelInfo first_kernel(const CompileJob& job) { return executable_of(job).kernels.at(0); }

template <class T>
std::vector<T> each(const KernelInfo& kernel, T ArgumentInfo::* field) {
  std::vector<T> values;
  values.reserve(kernel.arguments.size());
  for (const ArgumentInfo& argument : kernel.arguments) values.push_back(argument.*field);
  return values;
}

}  // namespace

TEST_CASE("the parameter block is the same for every target and variant") {
  CompileJob job = build_job(GENERATE(from_range(each_family())), R"(
    typedef struct { char c; short s[2]; } Small;
    typedef struct { float only; } __attribute__((aligned(8))) Single;
    kernel void k(char a, local int* b, double16 c, Small d, global int* e, uchar3 f, Single g,
                  constant int* h) {})");
  job.variant = GENERATE(Variant::fast, Variant::general);
  const KernelInfo kernel = first_kernel(job);
  using Numbers = std::vector<std::uint32_t>;
  CHECK(each(kernel, &ArgumentInfo::offset) == Numbers{0, 4, 16, 144, 152, 160, 168, 176});
  CHECK(each(kernel, &ArgumentInfo::size) == Numbers{1, 4, 128, 6, 8, 4, 8, 8});
  CHECK(kernel.arguments_size == 184);
  CHECK(kernel.arguments[1].kind == Kind::local_pointer);
  CHECK(kernel.arguments[4].kind == Kind::global_pointer);
  CHECK(kernel.arguments[7].kind == Kind::constant_pointer);
}

TEST_CASE("a kernel's names, qualifiers and attributes are kept") {
  const KernelInfo kernel = first_kernel(build_job("cpu", R"(
    __attribute__((reqd_work_group_size(8, 4, 1))) __attribute__((vec_type_hint(ushort4)))
    kernel void k(global const unsigned int* restrict in, volatile global float4* out) {})"));
  CHECK(kernel.attributes == "reqd_work_group_size(8,4,1) vec_type_hint(ushort4)");
  CHECK(kernel.required_local_size == std::array<std::uint32_t, 3>{8, 4, 1});
  CHECK(each(kernel, &ArgumentInfo::name) == std::vector<std::string>{"in", "out"});
  CHECK(each(kernel, &ArgumentInfo::type_name) == std::vector<std::string>{"uint*", "float4*"});
  CHECK(each(kernel, &ArgumentInfo::is_const) == std::vector{true, false});
  CHECK(each(kernel, &ArgumentInfo::is_restrict) == std::vector{true, false});
  CHECK(each(kernel, &ArgumentInfo::is_volatile) == std::vector{false, true});
}

TEST_CASE("an argument is written unless the kernel provably only reads it") {
  const KernelInfo kernel = first_kernel(build_job(GENERATE(from_range(each_family())), R"(
    void put(global int* p) { *p = 1; }
    kernel void k(global int* read, global const int* cast, global int* called, global int* atomic,
                  global int* escapes, global ulong* out) {
      *(global int*)cast = vload4(1, read).y;
      put(called + 1);
      atomic_inc(atomic);
      *out = (ulong)escapes;
    })"));
  CHECK(each(kernel, &ArgumentInfo::written) == std::vector{false, true, true, true, true, true});
}

TEST_CASE("partial groups are allowed from OpenCL C 2.0 on, unless an option forbids them") {
  const auto uniform = [](const std::string& options) {
    return first_kernel(build_job("sm_90", "kernel void k() {}", options)).uniform_groups;
  };
  CHECK(uniform(""));
  CHECK_FALSE(uniform("-cl-std=CL2.0"));
  CHECK_FALSE(uniform("-cl-std=CL3.0"));
  CHECK(uniform("-cl-std=CL3.0 -cl-uniform-work-group-size"));
}

TEST_CASE("local variables past 48 KiB move to dynamic local memory") {
  const char* source = R"(
    kernel void k(global int* p) {
      local int a[N];
      a[p[0]] = 1;
      barrier(CLK_LOCAL_MEM_FENCE);
      p[1] = a[p[2]];
    })";
  const KernelInfo small = first_kernel(build_job("sm_90", source, "-DN=12288"));
  CHECK(small.static_local_size == 49152);
  CHECK(small.reserved_local_size == 0);
  const KernelInfo large = first_kernel(build_job("sm_90", source, "-DN=12289"));
  CHECK(large.static_local_size == 0);
  CHECK(large.reserved_local_size == 49156);
}

TEST_CASE("a program with global variables has one variant") {
  const Executable executable = executable_of(
      build_job("sm_90", "int total[3]; kernel void k() { static long n; total[1] = ++n; }",
                "-cl-std=CL3.0"));
  CHECK(executable.global_variable_size == 20);
  CHECK(executable.variant == Variant::general);
}

TEST_CASE("a program whose globals are all const keeps its fast variant") {
  const char* source = "const int a[] = {1, 2}; kernel void k(global int* p) { *p = a[*p]; }";
  CHECK(executable_of(build_job("sm_90", source, "-cl-std=CL3.0")).variant == Variant::fast);
}

TEST_CASE("printf's formats and strings are listed") {
  const Executable executable = executable_of(build_job(GENERATE(from_range(each_family())), R"(
    void say(char3 v) { printf("%% %s %v3hhd %f\n", "word", v, 1.0f); }
    kernel void loud() { say(1); }
    kernel void quiet() {})"));
  CHECK(executable.kernels.at(0).prints);
  CHECK_FALSE(executable.kernels.at(1).prints);
  CHECK(executable.printf_strings == std::vector<std::string>{"word"});
  const PrintfCall& call = executable.printf_calls.at(0);
  CHECK(call.format == "%% %s %v3hhd %f\n");
  CHECK(call.arguments.at(0).kind == PrintfArgument::Kind::string);
  CHECK(call.arguments.at(1).element_size == 1);
  CHECK(call.arguments.at(1).elements == 3);
  CHECK(call.arguments.at(2).element_size == 8);
}

TEST_CASE("any name that OpenCL C allows is a kernel's name") {
  const Executable executable = executable_of(build_job(GENERATE(from_range(each_family())), R"(
    constant int größe[] = {1, 2};
    kernel void add(global int* p) { *p = größe[*p]; }
    kernel void café() {}
    kernel void WARP_SZ() {}
    kernel void function_name() {}
    kernel void inlined_at() {}
    kernel void A7() {}
    kernel void _() {}
    kernel void memcpy() {})"));
  REQUIRE(executable.kernels.size() == 8);
  CHECK(executable.kernels[1].name == "café");
  for (const KernelInfo& kernel : executable.kernels) {
    CHECK(count(executable.code, kernel.symbol) >= 1);
  }
}

TEST_CASE("a kernel sees its groups through any function that depends on them") {
  const auto sees = [](const std::string& value) {
    const std::string source = "size_t f() { return " + value +
                               "; } kernel void k(global int* p) { p[get_global_id(0)] = f(); }";
    return executable_of(build_job("sm_90", source, "-cl-std=CL3.0")).kernels.at(0).sees_groups;
  };
  CHECK_FALSE(sees("get_global_size(0)"));
  CHECK(sees("get_local_id(0)"));
  CHECK(sees("get_num_groups(0)"));
  CHECK(sees("sub_group_reduce_add(1)"));
}

TEST_CASE("a kernel says whether specializing it for its images could change its results") {
  const auto changes = [](const std::string& processor, const std::string& value,
                          const std::string& options = "") {
    const std::string source =
        "kernel void k(global float4* out, image2d_t image, sampler_t how, int2 at, float2 point) {"
        "  *out = " +
        value + "; }";
    return executable_of(build_job(processor, source, options))
        .kernels.at(0)
        .specializing_changes_bits;
  };
  CHECK_FALSE(changes("sm_90", "read_imagef(image, how, at)"));
  CHECK_FALSE(changes("sm_90", "read_imagef(image, how, point)"));
  CHECK(changes("sm_90", "read_imagef(image, at) * point.x + *out * point.y"));
  CHECK_FALSE(changes("cpu", "read_imagef(image, how, point)", "-cl-fast-relaxed-math"));
  CHECK(changes("cpu", "read_imagef(image, how, point) * point.x + *out"));
  CHECK(changes("cpu", "read_imagef(image, at) * point.x + *out", "-cl-fast-relaxed-math"));
  CHECK(changes("cpu", "mad(read_imagef(image, at), *out, *out)"));
  CHECK(changes("sm_90", "native_exp(read_imagef(image, at))"));
}

TEST_CASE("a kernel says whether it may filter, and with a sampler of the program's own") {
  const auto kernel_with = [](const std::string& filter, const std::string& coordinates) {
    const std::string source = "constant sampler_t own = CLK_ADDRESS_CLAMP | " + filter +
                               "; kernel void k(global float4* out, image2d_t image, " +
                               coordinates + " at) { *out = read_imagef(image, own, at); }";
    return executable_of(build_job("sm_90", source)).kernels.at(0);
  };
  CHECK_FALSE(kernel_with("CLK_FILTER_NEAREST", "int2").may_filter);
  CHECK_FALSE(kernel_with("CLK_FILTER_NEAREST", "float2").has_linear_sampler);
  const KernelInfo linear = kernel_with("CLK_FILTER_LINEAR", "float2");
  CHECK(linear.may_filter);
  CHECK(linear.has_linear_sampler);
}

TEST_CASE("a kernel that branches on who won a race is not specialized") {
  const Executable executable = executable_of(build_job("sm_90", R"(
    kernel void claims(global uint* out, volatile local uint* word) {
      do *word = get_local_id(0); while (*word != get_local_id(0));
      out[get_local_id(0)] = ++word[1];
    }
    kernel void sums(global uint* out, volatile local uint* words) {
      for (uint i = 16; i > 0; i /= 2) words[get_local_id(0)] += words[get_local_id(0) + i];
      *out = words[0];
    })"));
  CHECK_FALSE(executable.kernels.at(0).specializable);
  CHECK(executable.kernels.at(1).specializable);
}

TEST_CASE("an integer is foldable if it reaches an address, a branch or a division") {
  const KernelInfo kernel = first_kernel(build_job(GENERATE(from_range(each_family())), R"(
    __attribute__((noinline)) int at(global int* p, int i) { return p[i]; }
    kernel void k(global int* p, int index, char bound, long divisor, uint passed, int stored,
                  int converted, float real, int unused) {
      for (int i = 0; i < bound; ++i) p[mad24(i, index, 1)] = stored + at(p, passed);
      if (real < converted) *p /= divisor;
    })"));
  CHECK(each(kernel, &ArgumentInfo::foldable) ==
        std::vector{false, true, true, true, true, false, false, false, false});
}

TEST_CASE("a kernel is reshapable if nothing in it depends on groups or on order") {
  const Executable executable = executable_of(build_job(GENERATE(from_range(each_family())), R"(
    __attribute__((noinline)) void bump(global int* p) { atomic_inc(p); }
    kernel void yes(global float* p) { p[get_global_id(0)] = sin(*p) * get_global_size(1); }
    kernel void atomic(global int* p) { bump(p); }
    kernel void volatile_access(volatile global int* p) { *p = 1; }
    kernel void prints() { printf("a"); }
    kernel void clock(global ulong* p) { *p = clock_read_device(); }
    kernel void group(global int* p) { *p = get_num_groups(0); }
    kernel void lane(global int* p) { *p = get_sub_group_local_id(); }
    kernel void assembly() { __asm__ volatile(""); }
    __attribute__((reqd_work_group_size(8, 1, 1))) kernel void required(global int* p) { *p = 1; }
    )",
                                                        "-cl-std=CL3.0"));
  for (const KernelInfo& kernel : executable.kernels) {
    CAPTURE(kernel.name);
    CHECK(kernel.reshapable == (kernel.name == "yes"));
    CHECK(kernel.specializable);
  }
}

TEST_CASE("a kernel with a private array is specializable") {
  CHECK(first_kernel(build_job(GENERATE(from_range(each_family())), R"(
    kernel void k(global int* p, int i) { int own[8]; own[i] = *p; *p = own[p[1]]; })"))
            .specializable);
}

TEST_CASE("a kernel that only reads tables is specializable") {
  const std::string target = GENERATE("sm_90", "gfx1100", "cpu");
  const Executable executable = executable_of(build_job(target, R"(
    constant float table[] = {1, 2, 3, 4, 5};
    __attribute__((noinline)) float at(constant float* from, int i) { return from[i]; }
    kernel void k(global float* p, int i) { *p = at(table + 1, i) + sin(*p) + log(*p); })"));
  CHECK(executable.kernels.at(0).specializable);
}

TEST_CASE("a program whose assembly declares a variable has one module for all its launches") {
  const auto [source, has_variable] = GENERATE(table<std::string, bool>({
      {R"(kernel void k() { asm("{ .global .u32 n; red.global.add.u32 [n], 1; }"); })", true},
      {R"(__asm__(".global .u32 n[2] = {1, 2};");
          kernel void k() { asm("red.global.add.u32 [n], 1;"); })",
       true},
      {R"(kernel void k(global int* p) { asm("red.global.add.u32 [%0], 1;" :: "l"(p)); })", false},
  }));
  const Executable executable = executable_of(build_job("sm_90", source));
  CHECK(executable.kernels.at(0).specializable == !has_variable);
  CHECK((executable.variant == Variant::general) == has_variable);
  CHECK((executable.global_variable_size != 0) == has_variable);
}

TEST_CASE("a kernel is specializable whichever math functions it calls") {
  const std::string type = GENERATE("float", "double");
  const std::string source = "kernel void k(global " + type + R"(* p) {
    *p = pow(p[1], p[2]) + tan(p[3]) + tgamma(p[4]) + atan(p[5]) + tanh(p[6]) + fmod(p[7], p[8]) +
         acos(p[9]) + hypot(p[10], p[11]); })";
  CHECK(executable_of(build_job("sm_90", source)).kernels.at(0).specializable);
}

TEST_CASE("a kernel is not specializable if a second build could differ from the first") {
  const auto [source, options] = GENERATE(table<std::string, std::string>({
      {"global int total; kernel void k() { ++total; }", "-cl-std=CL3.0"},
      {"kernel void k(global int* p) { *p = 1; }", "-cl-opt-disable"},
      {R"(kernel void k(global float* p) { asm("rcp.approx.f32 %0, %0;" : "+f"(*p)); })", ""},
      {R"(kernel void k(global float* p) { asm("mul.f32 %0, %0, %0;" : "+f"(*p)); })", ""},
  }));
  const Executable executable = executable_of(build_job("sm_90", source, options));
  CHECK_FALSE(executable.kernels.at(0).specializable);
  CHECK(executable.settled.empty());
}

}  // namespace clutch::test
