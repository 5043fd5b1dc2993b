#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "abi/compile_job.h"
#include "capture/folder.h"
#include "capture/records.h"
#include "capture/tally.h"

namespace clutch::capture {

/// Set by the first call of Recorder::instance(). Every build makes that call, so it precedes any
/// launch.
inline std::atomic<bool> recorder_exists = false;
inline bool is_on() { return recorder_exists.load(std::memory_order_acquire); }

/// CLUTCH_CAPTURE: chooses the launches to save, and keeps the capture within its size. Any thread
/// may use it, and other processes may add to the same folder meanwhile.
class Recorder {
 public:
  /// Null if the setting names no folder, or one that cannot be used.
  static Recorder* instance() noexcept;

  Recorder(const std::filesystem::path& path, std::uint64_t limit);

  // These save a program, and return its name, or an empty name if it could not be saved. A program
  // is named after its binary. So a program that the application makes from that binary, even in
  // another process, leads back to the source.

  std::string save_build(const CompileJob& job, std::span<const IncludedFile> files,
                         std::string_view binary) noexcept;
  std::string save_binary(std::string_view binary) noexcept;

  /// Counts a launch, ignoring its memories' contents and addresses. If the launch is chosen,
  /// returns its name, and the caller must then call save_launch() or leave_out().
  std::optional<std::string> count(const LaunchRecord& launch);

  std::uint64_t limit() const { return limit_; }
  /// The bytes that further contents may take.
  std::uint64_t room() const;
  /// Throws unless there is that much room.
  void require_room(std::uint64_t size) const;
  bool has_contents(std::string_view hash) const;
  /// Saves the bytes, and returns their hash.
  std::string save_contents(std::string_view bytes);
  void save_launch(const std::string& name, const LaunchRecord& launch);
  /// Records that something was left out, with the exception in flight as the reason. If `name` is
  /// empty, this only tells the user.
  void leave_out(const std::string& name, std::string_view what) noexcept;

 private:
  void save_files(std::span<const IncludedFile> files, ProgramRecord& program);
  void write(Folder::Part part, std::string_view name, std::string_view bytes);

  const Folder folder_;
  Tally tally_;
  const std::uint64_t limit_;
  Tally::Counter& bytes_written_;
  std::atomic<bool> has_warned_ = false;
  std::mutex mutex_;
  /// The chosen launches that this process has met.
  std::set<Tally::Key> met_;
};

}  // namespace clutch::capture
