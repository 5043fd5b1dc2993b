// The code by which a GPU kernel meets its launch: the guard on its range, the wait for the kernel
// before it, and large arguments.

#include "compiler/runner.h"
#include "support/catch.h"

namespace clutch::test {
namespace {

TEST_CASE("a kernel that cannot see its groups is guarded along the axes that it asks about") {
  const std::string processor = GENERATE(from_range(each_family()));
  const Executable executable = executable_of(build_job(processor, R"(
    size_t row(void) { return get_global_id(1); }
    kernel void task(global int* p) { *p = 1; }
    kernel void line(global int* p) { p[get_global_id(0)] = 1; }
    kernel void plane(global int* p) { p[row()] = 1; }
    kernel void any(global int* p, uint axis) { p[get_global_id(axis)] = 1; }
    kernel void sees(global int* p) { p[get_global_id(0)] = get_local_id(0); })"));
  std::vector<std::uint32_t> axes;
  axes.reserve(executable.kernels.size());
  for (const KernelInfo& kernel : executable.kernels) axes.push_back(kernel.guarded_axes);
  CHECK(axes == (processor == "cpu" ? std::vector<std::uint32_t>(5)
                                    : std::vector<std::uint32_t>{0, 1, 2, 3, 0}));
}

TEST_CASE("the guard is one comparison of 32 bits for each axis, before any store") {
  const std::string code = without_waits(
      executable_of(build_job("sm_90",
                              "kernel void k(global int* p, int width) {"
                              "  p[get_global_id(1) * width + get_global_id(0)] = 1; }"))
          .code);
  INFO(code);
  CHECK(count(code, "setp.") == 2);
  CHECK(count(code, "setp.ge.u32") + count(code, "setp.lt.u32") == 2);
  CHECK(code.find(" bra") < code.find("st.global"));
}

TEST_CASE("from sm_90 on, a kernel first waits for the one before it") {
  const char* source = R"(
    kernel void first(global const int* restrict in, global int* out) { *out = *in; }
    kernel void fir(read_only image1d_t in, global int4* out) { *out = read_imagei(in, 0); })";
  const Executable early = executable_of(build_job("sm_90", source));
  CHECK(count(early.code, "griddepcontrol.wait;") == 2);
  const std::string kernels = early.code.substr(early.code.find(".entry"));
  CHECK(kernels.find("griddepcontrol.wait;") < kernels.find("ld.global"));
  CHECK(early.kernels.at(0).may_start_early);
  CHECK(!early.kernels.at(1).may_start_early);
  const Executable older = executable_of(build_job("sm_89", source));
  CHECK(count(older.code, "griddepcontrol") == 0);
  CHECK(!older.kernels.at(0).may_start_early);
}

TEST_CASE("the assembler moves no load above the wait for the kernel before") {
  // With a bare wait, ptxas 13.0 starts to load `in[19]` first.
  const std::string machine_code = check_with_ptxas(executable_of(build_job("sm_90", R"(
    kernel void k(global uint* out, global const uint* restrict in, local uint* given, uint n, uint m) {
      local uint own[64];
      const uint size = get_local_size(0) * get_local_size(1);
      const uint l = get_local_id(1) * get_local_size(0) + get_local_id(0);
      const uint g = get_group_id(1) * get_num_groups(0) + get_group_id(0);
      const uint id = g * size + l;
      uint a = id, b = in[id % 256] ^ in[in[19] % 256], some[4] = {1, l, g, m};
      if (n > 50) {
        own[l] = 20;
        a += own[(l + n * in[n % 256]) % size];
        if ((b * b * (n % 2 ? 32 : 25) & 3) == 0) {
          for (int i = l; i < 2 * m; i += size) a += in[i & 255];
        }
      }
      given[l] = 25;
      b += given[(l + in[b % 256]) % size];
      if (id >= n) out[id] ^= a + b * 7 + n * 11 + some[n & 3];
    })")));
  if (machine_code.empty()) return;
  // An instruction has 16 bytes, and starts with 12 bits of opcode. A kernel's first instruction
  // loads its stack pointer.
  constexpr unsigned load_global = 0x981;
  constexpr unsigned wait = 0x82E;
  std::vector<unsigned> opcodes;
  for (std::size_t at = machine_code.find("\x82\x7b\x01\xff"); at < machine_code.size() - 1;
       at += 16) {
    opcodes.push_back(std::uint8_t(machine_code[at]) | (machine_code[at + 1] & 0xF) << 8);
  }
  const auto first_load = std::ranges::find(opcodes, load_global);
  REQUIRE(first_load != opcodes.end());
  CHECK(std::count(opcodes.begin(), first_load, wait) == 1);
}

TEST_CASE("arguments go in memory only where a launch cannot hold them") {
  const auto in_memory = [](const std::string& processor, std::uint32_t driver, int words) {
    CompileJob job = build_job(processor, R"(
      typedef struct { int words[WORDS]; } Table;
      kernel void k(global int* out, Table table, local int* shared, float4 four) {
        shared[get_local_id(0)] = table.words[*out] + four.w;
        barrier(CLK_LOCAL_MEM_FENCE);
        *out = *shared;
      })",
                               "-DWORDS=" + std::to_string(words));
    job.target.driver_version = driver;
    const Executable executable = executable_of(job);
    // No work-item makes a copy of the table.
    CHECK(count(executable.code, "__local_depot") == 0);
    return executable.kernels.at(0).arguments_in_memory;
  };
  CHECK_FALSE(in_memory("sm_90", 12000, 980));
  CHECK(in_memory("sm_90", 12000, 1000));
  CHECK(in_memory("sm_61", 12010, 1000));
  CHECK_FALSE(in_memory("sm_70", 12010, 8150));
  CHECK(in_memory("sm_90", 12010, 8180));
  for (const std::string& processor : each_family()) {
    CHECK(in_memory(processor, 0, 8180) == (processor != "cpu"));
  }
}

}  // namespace
}  // namespace clutch::test
