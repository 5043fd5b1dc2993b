// Binaries that were made for another GPU than the one that loads them.

#include <cstdlib>

#include "base/format.h"
#include "standin/standin_fixture.h"
#include "support/process.h"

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

}  // namespace
}  // namespace clutch::test
