#include "base/trace_file.h"

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>

#include "base/align.h"
#include "base/host.h"

namespace clutch {
namespace {

/// Buffered events are written once they exceed this size, or when an event arrives this many
/// nanoseconds after the last write.
constexpr std::size_t largest_backlog = 64 * kibibyte;
constexpr std::uint64_t longest_hold = 100'000'000;

/// Never returns the number of a standard stream. An application that has closed such a stream
/// expects its next open() to get the number back.
Descriptor open_to_append(const std::string& path, int flags) {
  Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0666));
  if (!file) fail_with_errno(path.c_str());
  if (file.number() > STDERR_FILENO) return file;
  Descriptor moved(fcntl(file.number(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  if (!moved) fail_with_errno(path.c_str());
  return moved;
}

}  // namespace

TraceFile::TraceFile(const std::string& path)
    : path_(std::filesystem::absolute(path)), file_(open_to_append(path_, O_CREAT)) {
  if (fstat(file_.number(), &identity_) != 0) fail_with_errno(path.c_str());
  if (flock(file_.number(), LOCK_EX | LOCK_NB) == 0 && ftruncate(file_.number(), 0) == 0) {
    file_.write("[\n");
  }
  flock(file_.number(), LOCK_SH);
}

void TraceFile::add(std::string_view event) {
  const pid_t process = getpid();
  const std::string line = std::string(event) + ",\n";
  const std::lock_guard lock(mutex_);
  // A forked child drops its copy of the backlog, which the parent will write.
  if (process_.exchange(process) != process) backlog_.clear();
  backlog_ += line;
  if (exiting_ || backlog_.size() > largest_backlog || host_nanoseconds() > due_) flush();
}

void TraceFile::exit() {
  if (getpid() != process_) return;
  const std::lock_guard lock(mutex_);
  exiting_ = true;
  flush();
}

void TraceFile::flush() {
  due_ = host_nanoseconds() + longest_hold;
  const std::string events = std::exchange(backlog_, {});
  if (!is_the_trace(file_)) reopen();
  file_.write(events);
}

bool TraceFile::is_the_trace(const Descriptor& file) const {
  struct stat status{};
  return fstat(file.number(), &status) == 0 && status.st_dev == identity_.st_dev &&
         status.st_ino == identity_.st_ino;
}

/// Opens the file again after the application has closed every descriptor, as a daemon does. The
/// application may have reused the old number.
void TraceFile::reopen() {
  Descriptor again = open_to_append(path_, 0);
  // A path such as /dev/fd/3 may now lead to one of the application's files.
  if (!is_the_trace(again)) throw std::system_error(ESTALE, std::generic_category(), path_);
  flock(again.number(), LOCK_SH);
  // The old number is no longer Clutch's to close, so overwrite `file_` without destroying it.
  std::construct_at(&file_, std::move(again));
}

}  // namespace clutch
