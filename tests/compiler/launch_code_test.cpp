// The code by which a GPU kernel meets its launch: the guard on its range, and large arguments.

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
