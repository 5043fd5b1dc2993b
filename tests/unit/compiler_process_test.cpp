#include "program/compiler_process.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <future>
#include <thread>
#include <vector>

#include "base/descriptor.h"
#include "support/catch.h"
#include "support/process.h"

namespace clutch {
namespace {

using namespace std::chrono_literals;

struct FakeCompiler {
  CompilerRun start(const std::string& script, std::string_view job,
                    std::chrono::milliseconds limit) const {
    test::write_file(path, "#!/bin/sh\n" + script);
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return run_compiler(path, job, limit);
  }
  CompileResult run(const std::string& script, std::string_view job = {},
                    std::chrono::milliseconds limit = 30s) const {
    return start(script, job, limit).result;
  }

  static bool says(const CompileResult& result, std::string_view words) {
    UNSCOPED_INFO(result.log);
    return result.status == CompileResult::Status::failure &&
           result.log.find(words) != std::string::npos;
  }

  test::TemporaryFolder folder;
  std::string path = folder.path() / "a compiler";
};

TEST_CASE_METHOD(FakeCompiler, "A job and its answer may be larger than any pipe") {
  const CompileResult answer{.status = CompileResult::Status::success,
                             .binary = std::string(5'000'000, 'b')};
  CHECK((run("exec cat >&3", encode(answer)).binary == answer.binary));
}

TEST_CASE_METHOD(FakeCompiler, "The log says how the compiler ended, and no zombie is left") {
  CHECK(says(run_compiler(path, "", 1s).result, "could not be run: No such file"));
  CHECK(says(run("echo last words >&2; kill -SEGV $$"), "(Segmentation fault)\nlast words"));
  CHECK(says(run("kill -KILL $$"), "lack of memory"));
  CHECK(says(run("exit 3"), "exited with status 3"));
  CHECK(says(run("echo nonsense >&3"), "ended without a result"));
  CHECK(says(run("exec sleep 60", "", 100ms), "time limit of 0.1 s"));
  CHECK(waitpid(-1, nullptr, WNOHANG) == -1);
}

TEST_CASE_METHOD(FakeCompiler, "An answer comes before the compiler exits, and no zombie is left") {
  const std::filesystem::path go = folder.path() / "go";
  CompilerRun answered =
      start("cd '" + folder.path().string() +
                "'; cat >&3; exec 3>&-; until test -e go; do sleep 0.01; done; rm go",
            encode(CompileResult{.binary = "code"}), 30s);
  CHECK(answered.result.binary == "code");
  CHECK(waitpid(-1, nullptr, WNOHANG) == 0);
  test::write_file(go, "");
  answered.process.reset();
  CHECK_FALSE(std::filesystem::exists(go));
  CHECK(waitpid(-1, nullptr, WNOHANG) == -1);
}

TEST_CASE_METHOD(FakeCompiler, "The compiler inherits none of the host's descriptors") {
  const Descriptor inheritable(fcntl(STDERR_FILENO, F_DUPFD, 100));
  const std::string entry = "/proc/self/fd/" + std::to_string(inheritable.number());
  REQUIRE(std::filesystem::is_symlink(entry));
  CHECK(says(run("test -L " + entry + " && exit 4; exit 5"), "status 5"));
}

TEST_CASE_METHOD(FakeCompiler, "The compiler runs in a host with no standard streams") {
  const CompileResult answer{.status = CompileResult::Status::success, .binary = "code"};
  const Descriptor saved[] = {Descriptor(dup(0)), Descriptor(dup(1)), Descriptor(dup(2))};
  for (int stream = 0; stream < 3; ++stream) close(stream);
  const CompileResult result = run("exec cat >&3", encode(answer));
  for (int stream = 0; stream < 3; ++stream) dup2(saved[stream].number(), stream);
  CHECK(result.binary == "code");
}

TEST_CASE_METHOD(FakeCompiler, "What the compiler's process prints does not spoil its answer") {
  CHECK(run("echo before; cat >&3; echo after", encode(CompileResult{.binary = "code"})).binary ==
        "code");
}

TEST_CASE_METHOD(FakeCompiler, "A build does not wait for another process that holds its pipe") {
  // The sleeper has a copy of the pipe, as a child that the application forks meanwhile would.
  CHECK(run("cat >&3; sleep 6 &", encode(CompileResult{.binary = "code"}), 5s).binary == "code");
}

TEST_CASE_METHOD(FakeCompiler,
                 "A build leaves alone the files that take its descriptors' numbers") {
  const std::filesystem::path started = folder.path() / "started";
  test::write_file(folder.path() / "own", "the application's");
  const Descriptor own(open((folder.path() / "own").c_str(), O_RDONLY));
  const auto is_open = [](int number) { return fcntl(number, F_GETFD) >= 0; };
  std::vector<int> free_numbers;
  for (int number = 0; free_numbers.size() < 16; ++number) {
    if (!is_open(number)) free_numbers.push_back(number);
  }

  auto build = std::async(std::launch::async, [&] {
    return run("cd '" + folder.path().string() +
                   "'; test -e started && exec cat >&3; sleep 0.2; touch started; exec sleep 20",
               encode(CompileResult{.binary = "code"}));
  });
  while (!std::filesystem::exists(started)) std::this_thread::sleep_for(1ms);
  std::erase_if(free_numbers, std::not_fn(is_open));
  REQUIRE_FALSE(free_numbers.empty());
  // The pipe has the highest number. It goes last, so the build notices only after the others have.
  std::vector<Descriptor> taken;
  taken.reserve(free_numbers.size());
  for (const int number : free_numbers) taken.emplace_back(dup2(own.number(), number));

  CHECK(build.get().binary == "code");
  for (const Descriptor& file : taken) CHECK(is_open(file.number()));
  CHECK(own.read_to_end() == "the application's");
}

}  // namespace
}  // namespace clutch
