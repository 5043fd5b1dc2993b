#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace clutch {

/// The file that holds a trace, as a JSON list. The list is never closed, which the format allows.
/// So processes can share a file, and one that crashes leaves it readable. There is one in a
/// process, and it is never destroyed. Any thread may call it, and a failure is a
/// std::system_error.
class TraceFile {
 public:
  /// The file is begun afresh, unless another process is writing it.
  explicit TraceFile(const std::string& path);

  /// The event may be held back for a while.
  void add(std::string_view event);
  /// Writes what is held back, and holds nothing back from now on.
  void exit();

 private:
  void flush();
  bool is_the_trace(const Descriptor& file) const;
  void reopen();

  const std::string path_;
  Descriptor file_;
  struct stat identity_{};
  /// Whose backlog it is.
  std::atomic<pid_t> process_ = getpid();
  std::mutex mutex_;
  std::string backlog_;
  std::uint64_t due_ = 0;
  bool exiting_ = false;
};

}  // namespace clutch
