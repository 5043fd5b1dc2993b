// tests/api/dialect_test.cpp runs programs in NVIDIA's dialect. These tests read their build logs.

#include "compiler/runner.h"
#include "support/catch.h"

namespace clutch::test {
namespace {

using Status = CompileResult::Status;

constexpr const char* plain_pointer = "kernel void k(global int* o) { int* p = o; *p = 1; }\n";

TEST_CASE("NVIDIA's dialect builds cleanly for every target") {
  const char* source = R"(
    const float weights[] = {1, 2};
    void count(long* total, uint* hits, float* last) {
      atomic_add(total, 1L);
      atom_inc(hits);
      atomic_xchg(last, weights[*hits]);
    }
    kernel void k(global long* a, local uint* b, global float4* c, read_write image2d_t image,
                  sampler_t sampler, constant char* name) {
      count(a, b, (float*)c);
      mem_fence(CLK_GLOBAL_MEM_FENCE, memory_scope_device);
      *c = shuffle(read_imagef(image, sampler, c->xy), (uchar4)(*b)) + vload(1, weights);
      char own[] = {*b, 0};
      printf(name, own, (global char*)a, (local char*)b);
    })";
  const std::string processor = GENERATE(from_range(each_family()));
  CHECK(executable_of(build_job(processor, source)).kernels.at(0).uniform_groups);
}

TEST_CASE("a version that -cl-std names is the only one tried") {
  CHECK(count(failure_of(build_job("cpu", plain_pointer, "-cl-std=CL1.2")), "address space") == 1);
}

TEST_CASE("when no reading builds, the log has the author's errors and no others") {
  const auto [before, errors] = GENERATE(table<std::string, std::string>({
      {plain_pointer, "void f() { oops; }"},
      {"typedef int memory_order, atomic_int;\n", "void f() { oops; }"},
      {"int ctz(int x) { return x; }\n", "void f() { oops; }"},
      // OpenCL C 1.2 finds one error here, the table, and so never looks at the calls.
      {"const int t[] = {1};\n", "void f() { abs(t[0], 1); abs(t[0], 2); }"},
  }));
  const std::string log = failure_of(build_job("cpu", before + errors));
  INFO(log);
  CHECK(log.starts_with("program.cl:2:"));
  CHECK(count(log, "error:") == count(errors, ";"));
}

TEST_CASE("the reading that gets further into a header gives the log") {
  CompileJob job = build_job("cpu", "#include \"a.h\"");
  job.headers = {{"a.h", "const int t[] = {1};\nvoid f() { abs(t[0], 1); abs(t[0], 2); }"}};
  CHECK(count(failure_of(job), "address space") == 0);
}

TEST_CASE("a header that only the second reading includes is recorded for the cache") {
  const TemporaryFolder folder;
  write_file(folder.path() / "new.h", plain_pointer);
  const CompileResult result = run_job(
      build_job("cpu", "#ifdef __opencl_c_images\n#include \"new.h\"\n#else\n#error old\n#endif"),
      folder.path());
  CHECK(result.status == Status::success);
  CHECK(std::ranges::any_of(result.included_files,
                            [](const auto& file) { return file.path.ends_with("new.h"); }));
}

TEST_CASE("what follows a null character is left out only if it does not compile") {
  const std::string first = std::string("kernel void a() {}") + '\0';
  const auto kernels_of = [](const CompileResult& result) {
    return decode_program_binary(result.binary).native.value().kernels.size();
  };
  CHECK(kernels_of(run_job(build_job("cpu", first + "kernel void b() {}"))) == 2);
  const CompileResult cut = run_job(build_job("cpu", first + "\xCD\xCD left } over"));
  CHECK(kernels_of(cut) == 1);
  CHECK(count(cut.log, "left out") == 1);
  CHECK(count(failure_of(build_job("cpu", "void f() { oops; }" + first + "x")), "'oops'") == 1);
}

TEST_CASE("-Werror passes what NVIDIA's compiler does not warn of") {
  const char* source = R"(
    #pragma OPENCL EXTENSION cl_khr_gl_sharing : enable
    #define cl_khr_fp16
    #define M_PI 3.14
    kernel void k(global int* o) {
      o[0] = (float)o[0] / 0xFFFFFFFFu + (2 ^ 8) + (o[1] < o[2] < o[3]) + ((int4)1).r;
      printf("%d", get_global_id(0));
    })";
  const CompileResult result = run_job(build_job("cpu", source, "-Werror"));
  INFO(result.log);
  CHECK(result.status == Status::success);
}

TEST_CASE("-Werror fails what NVIDIA's compiler warns of") {
  const std::string source =
      GENERATE("char f() { return 300; }", "int f(int x) { if (x) return 1; }",
               "void f(int x) { x == 1; }", "#define A 1\n#define A 2");
  CHECK(count(run_job(build_job("cpu", source)).log, "warning:") == 1);
  CHECK(count(failure_of(build_job("cpu", source, "-Werror")), "error:") == 1);
  CHECK(run_job(build_job("cpu", source, "-Werror -w")).status == Status::success);
}

}  // namespace
}  // namespace clutch::test
