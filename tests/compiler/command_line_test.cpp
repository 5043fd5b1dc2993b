#include "compiler/runner.h"
#include "support/catch.h"

namespace clutch::test {

TEST_CASE("by hand, clutch-cc writes a binary or bare native code") {
  const TemporaryFolder folder;
  write_file(folder.path() / "my kernels/name.h", "#define NAME scale");
  write_file(folder.path() / "my kernels/k.cl", "#include \"name.h\"\nkernel void NAME(T x) {}");
  const std::string common = "'my kernels/k.cl' --options '-DT=int -w' ";

  REQUIRE(run_compiler(common + "-o k.bin", folder.path()).passed);
  const ProgramBinary binary = decode_program_binary(read_file(folder.path() / "k.bin"));
  CHECK(binary.kind == ProgramBinary::Kind::executable);
  CHECK(run_compiler(common + "--native -o -", folder.path()).output.starts_with("\177ELF"));
  const Outcome ptx = run_compiler(common + "--target sm_90 --native -o -", folder.path());
  CHECK(count(ptx.output, ".entry scale(") == 1);
}

TEST_CASE("the linker leaves the working folder alone") {
  const TemporaryFolder folder;
  write_file(folder.path() / "-", "precious");
  CHECK(run_job(build_job("cpu", "kernel void k() {}"), folder.path()).log.empty());
  CHECK(read_file(folder.path() / "-") == "precious");
}

TEST_CASE("by hand, a failure is explained and writes nothing") {
  const TemporaryFolder folder;
  write_file(folder.path() / "k.cl", "\noops");
  const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
      {"k.cl -o out", "k.cl:2:1: error"},
      {"absent.cl -o out", "cannot read absent.cl"},
      {"k.cl --target z80 -o out", "z80"},
      {"k.cl --link -o out", "not a Clutch program binary"},
      {"k.cl", "-o"},
  }));
  const Outcome outcome = run_compiler(arguments, folder.path());
  CHECK_FALSE(outcome.passed);
  CHECK(count(outcome.errors, cause) == 1);
  CHECK_FALSE(std::filesystem::exists(folder.path() / "out"));
}

}  // namespace clutch::test
