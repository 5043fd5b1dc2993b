#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "support/fixture.h"
#include "support/process.h"

namespace clutch::test {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

TEST_CASE_METHOD(Fixture, "child: build with a header", "[.child]") {
  if (variable("TEST_HOST") == "ignores SIGCHLD") std::signal(SIGCHLD, SIG_IGN);
  if (variable("TEST_HOST") == "has no standard input") close(STDIN_FILENO);
  const std::string folder = variable("TEST_FOLDER");
  if (variable("TEST_HOST") == "has lost its working folder") {
    const TemporaryFolder lost;
    fs::current_path(lost.path());
  }
  // With this, each new process prints as it starts, as a preloaded library may make it do.
  if (variable("TEST_HOST") == "makes its children print") setenv("LD_SHOW_AUXV", "1", 1);
  const Buffer out = make_buffer(sizeof(cl_int));
  run(build_kernel("#include <value.h>\nkernel void k(global int* out) { *out = VALUE; }",
                   "-I" + folder + "/first -I" + folder + "/second"),
      {{1}}, out);
  CHECK(std::to_string(read<cl_int>(out)[0]) == variable("TEST_VALUE"));
}

struct CacheFixture {
  CacheFixture() { define("second", 1); }

  void define(const std::string& where, int value) const {
    write_file(folder.path() / where / "value.h", "#define VALUE " + std::to_string(value));
  }

  /// Builds in a new process, checks the kernel's value, and returns whether the compiler ran.
  bool compiles(int value, const std::string& host = "") const {
    const Outcome outcome =
        run_child("child: build with a header", {{"CLUTCH_CACHE_DIR", cache},
                                                 {"CLUTCH_LOG", "info"},
                                                 {"TEST_FOLDER", folder.path()},
                                                 {"TEST_HOST", host},
                                                 {"TEST_VALUE", std::to_string(value)}});
    INFO(outcome.output << outcome.errors);
    CHECK(outcome.passed);
    return contains(outcome.errors, "the compiler ran");
  }

  TemporaryFolder folder;
  fs::path cache = folder.path() / "my cache";
};

TEST_CASE_METHOD(CacheFixture, "A build is cached until a file that it looked for changes") {
  CHECK(compiles(1));
  CHECK_FALSE(compiles(1));
  define("second", 2);
  CHECK(compiles(2));
  define("first", 3);
  CHECK(compiles(3));
  CHECK_FALSE(compiles(3));
}

TEST_CASE_METHOD(CacheFixture, "A cache that cannot be written only makes builds slower") {
  write_file(cache, "a file where the folder should be");
  CHECK(compiles(1));
  CHECK(compiles(1));
}

TEST_CASE_METHOD(CacheFixture, "The compiler runs in an unusual host") {
  CHECK(compiles(1, GENERATE("ignores SIGCHLD", "has no standard input",
                             "has lost its working folder", "makes its children print")));
}

}  // namespace
}  // namespace clutch::test
