// Binaries that were made for another GPU than the one that loads them, or by another compiler.

#include <cstdlib>

#include "base/format.h"
#include "program/ptx_binary.h"
#include "standin/filing.h"
#include "standin/standin_fixture.h"
#include "support/process.h"
#include "support/ptx_runs.h"

namespace clutch::test {
namespace {

TEST_CASE_METHOD(Fixture, "Another GPU's binary is refused only if it used that GPU's macros",
                 "[hip]") {
  const auto open = [&](const std::string& macro) {
    const TemporaryFolder folder;
    write_file(folder.path() / "k.cl", "#ifdef " + macro + "\nkernel void k() {}\n#endif");
    const std::string command =
        format("'{0}/../bin/clutch-cc' --target gfx1100 '{1}/k.cl' -o '{1}/k.bin'", STANDIN_ROOT,
               folder.path().string());
    // NOLINTNEXTLINE(bugprone-command-processor): the test writes every word of the command.
    REQUIRE(std::system(command.c_str()) == 0);
    const std::string binary = read_file(folder.path() / "k.bin");
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const std::size_t size = binary.size();
    cl_int code = CL_SUCCESS;
    const Program program(
        clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, &code));
    return code;
  };
  CHECK(open("__AMDGCN__") == CL_SUCCESS);
  CHECK(open("__GFX11__") == CL_INVALID_BINARY);
}

/// Has the stand-in run the CPU build of `source` for this PTX.
void file_twin(const char* ptx, const char* source) {
  const ProgramBinary adopted = adopt_ptx(ptx, {TargetFamily::nvptx, "sm_90"});
  const std::string code = adopted.native.value_or(Executable{}).code;
  const std::filesystem::path twin = standin::filed_path(code, standin::cpu_build);
  std::filesystem::create_directories(twin.parent_path());
  write_file(standin::filed_path(code, standin::gpu_build), encode(adopted));
  const TemporaryFolder folder;
  write_file(folder.path() / "k.cl", source);
  const std::string command = format("'{}/../bin/clutch-cc' '{}/k.cl' -o '{}'", STANDIN_ROOT,
                                     folder.path().string(), twin.string());
  // NOLINTNEXTLINE(bugprone-command-processor): the test writes every word of the command.
  REQUIRE(std::system(command.c_str()) == 0);
}

TEST_CASE_METHOD(Fixture, "The kernels of an application's PTX get their arguments", "[cuda]") {
  file_twin(sample_opencl_ptx, sample_source);
  check_opencl_sample(*this);
  file_twin(sample_cuda_ptx, sample_cuda_source);
  check_cuda_sample(*this);
}

}  // namespace
}  // namespace clutch::test
