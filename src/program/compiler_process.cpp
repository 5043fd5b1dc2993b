#include "program/compiler_process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <optional>
#include <system_error>

#include "base/descriptor.h"
#include "base/error.h"

namespace clutch {
namespace {

using Clock = std::chrono::steady_clock;

/// Where the host has closed its standard streams, a new descriptor gets one of their numbers, and
/// would be overwritten while the child's streams are set up.
Descriptor above_standard_streams(const Descriptor& opened) {
  if (!opened) fail_with_errno("opening a descriptor");
  Descriptor moved(fcntl(opened.number(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  if (!moved) fail_with_errno("opening a descriptor");
  return moved;
}

/// Unlike a pipe, it cannot fill up or raise SIGPIPE in the host.
Descriptor memory_file(std::string_view content) {
  Descriptor file = above_standard_streams(Descriptor(memfd_create("clutch-cc", MFD_CLOEXEC)));
  file.write(content);
  file.rewind();
  return file;
}

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno("opening a pipe");
  const Pipe opened{Descriptor(ends[0]), Descriptor(ends[1])};
  return {above_standard_streams(opened.reader), above_standard_streams(opened.writer)};
}

/// A running compiler. It is killed unless somebody waits for it.
class Child {
 public:
  /// `streams` become its standard input, output and error.
  Child(const std::string& program, const std::array<int, 3>& streams) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = 0;
    for (int stream = 0; stream < 3 && error == 0; ++stream) {
      error = posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
    }
    if (error == 0) error = posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    if (error == 0) error = spawn(program, actions);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category());
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (id_ == 0) return;
    kill(id_, SIGKILL);
    wait();
  }

  /// Its status, or nothing in a host that ignores SIGCHLD or reaps children itself.
  std::optional<int> wait() noexcept {
    const pid_t id = std::exchange(id_, 0);
    int status = 0;
    if (TEMP_FAILURE_RETRY(waitpid(id, &status, 0)) != id) return std::nullopt;
    return status;
  }

 private:
  int spawn(const std::string& program, const posix_spawn_file_actions_t& actions) noexcept {
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    // In a group of its own, it misses the terminal's signals, which the application may survive.
    posix_spawnattr_setflags(
        &attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    const std::array<const char*, 3> arguments{program.c_str(), "--job", nullptr};
    const int error = posix_spawn(&id_, program.c_str(), &actions, &attributes,
                                  const_cast<char* const*>(arguments.data()), environ);
    posix_spawnattr_destroy(&attributes);
    return error;
  }

  pid_t id_ = 0;
};

/// All that comes through the pipe, or nothing if the deadline comes first.
std::optional<std::string> read_until(const Descriptor& pipe, Clock::time_point deadline) {
  std::string bytes;
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left.count() <= 0) return std::nullopt;
    pollfd request{.fd = pipe.number(), .events = POLLIN};
    const int ready = poll(&request, 1, static_cast<int>(left.count()));
    if (ready < 0 && errno != EINTR) fail_with_errno("poll");
    if (ready > 0 && !pipe.read_some(bytes)) return bytes;
  }
}

std::string describe_end(std::optional<int> status) {
  if (status && WIFSIGNALED(*status)) {
    const int signal = WTERMSIG(*status);
    if (signal == SIGKILL) return "was killed, perhaps for lack of memory";
    return format("crashed ({})", strsignal(signal));
  }
  if (status && *status != 0) return format("exited with status {}", WEXITSTATUS(*status));
  return "ended without a result";
}

CompileResult failure(const std::string& compiler, std::string_view what,
                      std::string_view last_words = {}) {
  return {.log = format("error: the compiler {} {}\n{}", compiler, what, last_words)};
}

}  // namespace

const std::string& compiler_path() {
  static const std::string& path = *new std::string([] {
    Dl_info symbol{};
    void* library = nullptr;
    dladdr1(reinterpret_cast<const void*>(&compiler_path), &symbol, &library, RTLD_DL_LINKMAP);
    // The library's name may be relative to a folder that the process has since left.
    std::array<char, PATH_MAX> folder{};
    dlinfo(library, RTLD_DI_ORIGIN, folder.data());
    return std::filesystem::path(folder.data()) / "../bin/clutch-cc";
  }());
  return path;
}

CompileResult run_compiler(const std::string& compiler, std::string_view encoded_job,
                           std::chrono::milliseconds time_limit) try {
  const Descriptor input = memory_file(encoded_job);
  const Descriptor errors = memory_file({});
  Pipe output = make_pipe();
  Child child(compiler, {input.number(), output.writer.number(), errors.number()});
  output.writer.close();

  const std::optional<std::string> answer = read_until(output.reader, Clock::now() + time_limit);
  if (!answer) {
    const std::chrono::duration<double> seconds = time_limit;
    return failure(compiler, format("was stopped at its time limit of {:g} s", seconds.count()));
  }
  const std::optional<int> status = child.wait();
  try {
    // The status may be lost, so it is a whole answer that shows that the compiler finished.
    return decode_compile_result(*answer);
  } catch (const Error&) {
    errors.rewind();
    return failure(compiler, describe_end(status), errors.read_to_end());
  }
} catch (const std::system_error& error) {
  return failure(compiler, format("could not be run: {}", error.what()));
}

}  // namespace clutch
