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
/// So processes can share a file, and a process that crashes leaves it readable. Each process has
/// one TraceFile, which is never destroyed. Any thread may call it, and it throws
/// std::system_error.
class TraceFile {
 public:
  /// Truncates the file, unless another process is writing it.
  explicit TraceFile(const std::string& path);

  /// Appends an event, which may be buffered for a while.
  void add(std::string_view event);
  /// Writes the buffered events, and stops buffering.
  void exit();

 private:
  void flush();
  bool is_the_trace(const Descriptor& file) const;
  void reopen();

  const std::string path_;
  Descriptor file_;
  struct stat identity_{};
  /// The process whose events are in `backlog_`.
  std::atomic<pid_t> process_ = getpid();
  std::mutex mutex_;
  std::string backlog_;
  std::uint64_t due_ = 0;
  bool exiting_ = false;
};

}  // namespace clutch
