#include "program/compiler_process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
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

/// The child's descriptors, by number: standard input, output and error, and the result.
using Streams = std::array<int, result_descriptor + 1>;

/// A build starts again if the application closes its descriptors, up to this many times in all.
constexpr int max_attempts = 3;

/// A descriptor that is shared with the compiler. An application may close every descriptor while
/// another of its threads builds, and then open its own files under the same numbers. So before
/// each use, and before closing, a Channel checks that the number still names the same file.
class Channel {
 public:
  /// Takes a copy of `opened` with a higher number. If the application has closed its standard
  /// streams, `opened` may have one of their numbers, and setting up the child's would overwrite
  /// it.
  explicit Channel(const Descriptor& opened)
      : file_(opened ? fcntl(opened.number(), F_DUPFD_CLOEXEC, result_descriptor + 1) : -1) {
    if (!file_ || fstat(file_.number(), &identity_) != 0) fail_with_errno("opening a descriptor");
  }
  Channel(Channel&&) = default;
  ~Channel() { close(); }

  const Descriptor& file() const {
    if (!is_intact()) {
      throw std::system_error(EBADF, std::generic_category(), "the application closed its files");
    }
    return file_;
  }

  void close() noexcept {
    if (!is_intact()) file_.release();
    file_.close();
  }

 private:
  bool is_intact() const noexcept {
    struct stat now{};
    return file_ && fstat(file_.number(), &now) == 0 && now.st_dev == identity_.st_dev &&
           now.st_ino == identity_.st_ino;
  }

  Descriptor file_;
  struct stat identity_{};
};

/// Unlike a pipe, a file in memory cannot fill up, or raise SIGPIPE in the application.
Channel memory_file(std::string_view content) {
  Channel channel(Descriptor(memfd_create("clutch-cc", MFD_CLOEXEC)));
  channel.file().write(content);
  channel.file().rewind();
  return channel;
}

struct Pipe {
  Channel reader;
  Channel writer;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno("opening a pipe");
  const Descriptor reader(ends[0]);
  const Descriptor writer(ends[1]);
  return {Channel(reader), Channel(writer)};
}

/// A running compiler. The destructor kills it, unless it has been let go, and waits for it.
class Child {
 public:
  Child(const std::string& program, const Streams& streams) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = 0;
    for (int stream = 0; stream <= result_descriptor && error == 0; ++stream) {
      error = posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
    }
    if (error == 0)
      error = posix_spawn_file_actions_addclosefrom_np(&actions, result_descriptor + 1);
    if (error == 0) error = spawn(program, actions);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category());
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (id_ != 0 && !is_let_go_) kill(id_, SIGKILL);
    wait();
  }

  /// For a child that is exiting by itself. The application may reap it, and its id then means
  /// nothing.
  void let_go() noexcept { is_let_go_ = true; }

  /// Uses SCHED_IDLE too, because even at the lowest nice priority the compiler would take whole
  /// time slices from a thread that others may be waiting for.
  void yield_to_others() const noexcept {
    const sched_param none{};
    sched_setscheduler(id_, SCHED_IDLE, &none);
    setpriority(PRIO_PROCESS, id_, PRIO_MAX);
  }

  bool has_ended() noexcept {
    reap(WNOHANG);
    return id_ == 0;
  }

  /// Returns the child's status, or nothing if the application ignores SIGCHLD or reaps children
  /// itself.
  std::optional<int> wait() noexcept {
    reap(0);
    return status_;
  }

 private:
  void reap(int options) noexcept {
    if (id_ == 0) return;
    int status = 0;
    const pid_t ended = TEMP_FAILURE_RETRY(waitpid(id_, &status, options));
    if (ended == id_) status_ = status;
    if (ended != 0) id_ = 0;
  }

  int spawn(const std::string& program, const posix_spawn_file_actions_t& actions) noexcept {
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    // In a process group of its own, the compiler misses the terminal's signals, which the
    // application may handle and survive.
    posix_spawnattr_setflags(
        &attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    const std::array<const char*, 3> arguments{program.c_str(), "--job", nullptr};
    const int error = posix_spawn(&id_, program.c_str(), &actions, &attributes,
                                  const_cast<char* const*>(arguments.data()), environ);
    posix_spawnattr_destroy(&attributes);
    return error;
  }

  pid_t id_ = 0;
  bool is_let_go_ = false;
  std::optional<int> status_;
};

/// Returns all that the child writes to the pipe, or nothing if the deadline comes first.
///
/// If another thread forked while the pipe was being set up, that process holds the writing end
/// too, and the end of the file may never come. So this also checks whether the child has exited.
std::optional<std::string> read_answer(const Channel& pipe, Child& child,
                                       Clock::time_point deadline) {
  constexpr int look_again_ms = 10;
  std::string bytes;
  while (Clock::now() < deadline) {
    const bool ended = child.has_ended();
    pollfd request{.fd = pipe.file().number(), .events = POLLIN};
    const int ready = poll(&request, 1, ended ? 0 : look_again_ms);
    if (ready < 0 && errno != EINTR) fail_with_errno("poll");
    if (ready > 0 ? !pipe.file().read_some(bytes) : ready == 0 && ended) return bytes;
  }
  return std::nullopt;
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

CompilerRun failure(const std::string& compiler, std::string_view what,
                    std::string_view last_words = {}) {
  return {.result = {.log = format("error: the compiler {} {}\n{}", compiler, what, last_words)}};
}

CompilerRun run_once(const std::string& compiler, std::string_view encoded_job,
                     std::chrono::milliseconds time_limit, Priority priority) {
  const Channel input = memory_file(encoded_job);
  const Channel messages = memory_file({});
  Pipe result = make_pipe();
  const auto child = std::make_shared<Child>(
      compiler, Streams{input.file().number(), messages.file().number(), messages.file().number(),
                        result.writer.file().number()});
  result.writer.close();
  if (priority == Priority::background) child->yield_to_others();

  const std::optional<std::string> answer =
      read_answer(result.reader, *child, Clock::now() + time_limit);
  if (!answer) {
    const std::chrono::duration<double> seconds = time_limit;
    return failure(compiler, format("was stopped at its time limit of {:g} s", seconds.count()));
  }
  child->let_go();
  try {
    // The exit status may be lost, so a complete answer is the proof that the compiler finished.
    return {decode_compile_result(*answer), child};
  } catch (const Error&) {
    const std::optional<int> status = child->wait();
    messages.file().rewind();
    return failure(compiler, describe_end(status), messages.file().read_to_end());
  }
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

CompilerRun run_compiler(const std::string& compiler, std::string_view encoded_job,
                         std::chrono::milliseconds time_limit, Priority priority) {
  for (int attempt = 1;; ++attempt) {
    try {
      return run_once(compiler, encoded_job, time_limit, priority);
    } catch (const std::system_error& error) {
      if (error.code() == std::errc::bad_file_descriptor && attempt < max_attempts) continue;
      return failure(compiler, format("could not be run: {}", error.what()));
    }
  }
}

}  // namespace clutch
