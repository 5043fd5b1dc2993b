// What a result says of the files that its build depended on, which the build cache relies on.

#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "compiler/runner.h"
#include "support/catch.h"

namespace clutch::test {
namespace {

struct Headers {
  void build(const std::string& source, const std::string& options) {
    result = run_job(build_job("cpu", source, options), folder.path());
    INFO(result.log);
    REQUIRE(result.status == CompileResult::Status::success);
  }

  std::string hash_of(const std::string& path) const {
    const auto found = std::ranges::find(result.included_files, path, &IncludedFile::path);
    return found == result.included_files.end() ? "unlisted" : found->hash;
  }

  TemporaryFolder folder;
  CompileResult result;
};

TEST_CASE_METHOD(Headers, "included files are reported, with the places that were tried in vain") {
  write_file(folder.path() / "caf\xC3\xA9 two/a.h", "#include \"b.h\"");
  write_file(folder.path() / "caf\xC3\xA9 two/b.h", "// b");
  write_file(folder.path() / "first/other.h", "");
  build("#include \"a.h\"", "-I absent -I first -I\"caf\xC3\xA9 two\"");
  CHECK(hash_of("caf\xC3\xA9 two/b.h") == content_hash("// b"));
  CHECK(hash_of("absent").empty());
  CHECK(hash_of("first") == IncludedFile::folder);
  CHECK(hash_of("first/a.h").empty());
  CHECK(hash_of("first/other.h") == "unlisted");
}

TEST_CASE_METHOD(Headers, "a file that is named like the compiler's own header is not read") {
  write_file(folder.path() / "opencl-c-base.h", "#error another compiler's header");
  build("kernel void k(global float4* out) { *out = M_PI_F; }", "-Werror");
  CHECK(hash_of("./opencl-c-base.h") == "unlisted");
}

TEST_CASE_METHOD(Headers, "files that change during a build are reported as the build saw them") {
  write_file(folder.path() / "second/value.h", "// old");
  write_file(folder.path() / "first/other.h", "");
  // The compiler stops at this named pipe until the other files have changed.
  const std::filesystem::path gate = folder.path() / "gate.h";
  REQUIRE(mkfifo(gate.c_str(), S_IRWXU) == 0);
  const std::jthread editor([&] {
    const std::ofstream open_until_done(gate);
    write_file(folder.path() / "second/value.h", "#error the new text");
    write_file(folder.path() / "first/value.h", "#error an earlier header");
    write_file(folder.path() / "first/optional.h", "");
    std::filesystem::remove(gate);
  });
  build(R"(
    #include <value.h>
    #if __has_include(<optional.h>)
    #error
    #endif
    #include <gate.h>
    #include <value.h>)",
        "-I first -I second");
  CHECK(hash_of("second/value.h") == content_hash("// old"));
  CHECK(hash_of("first/value.h").empty());
  CHECK(hash_of("first/optional.h").empty());
}

}  // namespace
}  // namespace clutch::test
