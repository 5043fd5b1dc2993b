#include "compiler/runner.h"
#include "support/catch.h"

namespace clutch::test {

#ifdef CLUTCH_HIP
TEST_CASE("AMD code objects have the processor's wave size and need no help from HIP") {
  const auto [processor, wave] = GENERATE(table<std::string, char>(
      {{"gfx90a", 64}, {"gfx942", 64}, {"gfx1030", 32}, {"gfx1100", 32}, {"gfx1201", 32}}));
  const std::string code = executable_of(build_job(processor, R"(
    __attribute__((noinline)) double far(double x) { int e; return frexp(x, &e) + sin(x) + e; }
    kernel void f(global double* p, local int* t) {
      int lane;
      __asm__("v_mov_b32 %0, %1" : "=v"(lane) : "v"(__builtin_amdgcn_mbcnt_lo(~0u, 0)));
      atomic_inc(t + lane);
      barrier(CLK_LOCAL_MEM_FENCE);
      printf("%f\n", far(p[*t]) + get_local_size(*t));
    })"))
                               .code;
  constexpr std::size_t abi_version = 8;
  constexpr char code_object_v5 = 3;
  CHECK(code.at(abi_version) == code_object_v5);
  CHECK(count(code, std::string(".wavefront_size") + wave) == 1);
  for (const char* service : {"hidden_hostcall", "hidden_heap", "amdhsa.printf"}) {
    CHECK(count(code, service) == 0);
  }
}

TEST_CASE("AMD code uses only atomics that also work on the host's memory") {
  const std::string processor = GENERATE("gfx90a", "gfx1030", "gfx1100");
  const TemporaryFolder folder;
  write_file(folder.path() / "k.hsaco", executable_of(build_job(processor, R"(
    kernel void f(global int* p, global atomic_float* sum) {
      const int i = get_global_id(0);
      atomic_max(p + i, i);
      atomic_or(p + 2 * i, i);
      __sync_fetch_and_xor(p + 3 * i, i);
      atomic_fetch_add(sum + i, 1.0f);
      atomic_sub(p + 4 * i, i);
    })",
                                                                "-cl-std=CL3.0"))
                                            .code);
  const std::string code = run_command("'" OBJDUMP "' -d k.hsaco", folder.path()).output;
  INFO(code);
  // PCIe has integer addition, exchange, and compare-and-swap.
  CHECK(count(code, "_atomic_cmpswap") == 4);
  CHECK(count(code, "_atomic_add") == 1);
  CHECK(count(code, "_atomic_") == 5);
}

TEST_CASE("on AMD, SPIR-V's local pointers take 8 bytes, and still reach local memory directly") {
  const TemporaryFolder folder;
  write_file(folder.path() / "k.cl", R"(
    typedef struct { int start; local int* items; int step; } Tile;
    local int* item_of(const Tile* tile, int i) { return tile->items + tile->start + i * tile->step; }
    kernel void k(global int* out, Tile tile, local int* given) {
      local int own[64];
      const int i = get_local_id(0);
      tile.items = given;
      const Tile other = {0, own, 1};
      *(volatile local int*)item_of(&tile, i) = out[i];
      atomic_xchg(item_of(&other, i), i);
      barrier(CLK_LOCAL_MEM_FENCE);
      out[i] = *item_of(i % 2 ? &tile : &other, 63 - i);
    })");
  const Outcome module =
      run_command("'" CLANG "' --target=spirv64v1.4 -cl-std=CL2.0 -O0 -c k.cl -o -", folder.path());
  INFO(module.errors);
  REQUIRE(module.passed);
  CompileJob job = build_job("gfx942", module.output);
  job.is_spirv = true;
  const Executable executable = executable_of(job);
  CHECK(executable.kernels.at(0).arguments.at(1).size == 24);
  write_file(folder.path() / "k.hsaco", executable.code);
  const std::string code = run_command("'" OBJDUMP "' -d k.hsaco", folder.path()).output;
  INFO(code);
  CHECK(count(code, "ds_write") == 1);
  CHECK(count(code, "ds_wrxchg") == 1);
  CHECK(count(code, "ds_read") == 1);
  CHECK(count(code, "flat_") == 0);
}
#endif

}  // namespace clutch::test
